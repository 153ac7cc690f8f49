"""The Count page: scan, review and totals."""
