"""Four classifiers behind one estimator interface."""
