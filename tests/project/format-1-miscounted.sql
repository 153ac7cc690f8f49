-- Written by format 1, which counted 100 and 73 frames in these two videos.
PRAGMA application_id = 1213157200;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    undone INTEGER NOT NULL,
    name TEXT NOT NULL,
    rows TEXT NOT NULL
);
INSERT INTO "history" VALUES(1,0,'Add video','[["videos",1,null]]');
INSERT INTO "history" VALUES(2,0,'Set hoop box','[["keyframes",1,null]]');
INSERT INTO "history" VALUES(3,0,'Label make','[["shots",1,null]]');
INSERT INTO "history" VALUES(4,0,'Add video','[["videos",2,null]]');
INSERT INTO "history" VALUES(5,0,'Set hoop box','[["keyframes",2,null]]');
INSERT INTO "history" VALUES(6,0,'Label make','[["shots",2,null]]');
INSERT INTO "history" VALUES(7,0,'Change shot','[["shots",2,[2,40,61,"make","","","confirmed",null]]]');
CREATE TABLE keyframes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video_id INTEGER NOT NULL,
    frame INTEGER NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    w REAL NOT NULL CHECK (w > 0),
    h REAL NOT NULL CHECK (h > 0)
);
INSERT INTO "keyframes" VALUES(1,1,20,10.0,10.0,20.0,20.0);
INSERT INTO "keyframes" VALUES(2,2,20,10.0,10.0,20.0,20.0);
CREATE TABLE kinds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    label TEXT NOT NULL CHECK (label IN ('make', 'miss'))
);
CREATE TABLE models (name TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, summary TEXT NOT NULL, data BLOB NOT NULL);
CREATE TABLE scans (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    position INTEGER NOT NULL
);
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE shots (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video_id INTEGER NOT NULL,
    start_frame INTEGER NOT NULL CHECK (start_frame >= 0),
    end_frame INTEGER NOT NULL CHECK (end_frame >= start_frame),
    label TEXT NOT NULL CHECK (label IN ('make', 'miss')),
    kind TEXT NOT NULL,
    tag TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('confirmed', 'suggested', 'rejected')),
    score REAL
);
INSERT INTO "shots" VALUES(1,1,40,61,'make','','','confirmed',NULL);
INSERT INTO "shots" VALUES(2,2,50,61,'make','','','confirmed',NULL);
CREATE TABLE videos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL,
    relative TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    frames INTEGER NOT NULL CHECK (frames > 0),
    seconds REAL NOT NULL,
    court TEXT NOT NULL,
    view TEXT NOT NULL
);
INSERT INTO "videos" VALUES(1,'/videos/fields.mts','fields.mts','ed8a5d12d9582a045ca2b12c5cabdfa0',100,2.00000000000000133226e+00,'videos','');
INSERT INTO "videos" VALUES(2,'/videos/open-gop-cut.mkv','open-gop-cut.mkv','1a9bf3e4988fc55eda31443445dbe788',73,2.40899999999999714361e+00,'videos','');
CREATE INDEX videos_by_path ON videos (path);
CREATE INDEX videos_by_content ON videos (fingerprint);
CREATE INDEX keyframes_in_order ON keyframes (video_id, frame);
CREATE INDEX shots_in_order ON shots (video_id, start_frame);
CREATE INDEX scans_by_video ON scans (video_id);
CREATE INDEX history_in_order ON history (undone, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('videos',2);
INSERT INTO "sqlite_sequence" VALUES('keyframes',2);
INSERT INTO "sqlite_sequence" VALUES('shots',2);
COMMIT;
