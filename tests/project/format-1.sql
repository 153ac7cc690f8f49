-- A project as format 1 stores it. Every release must open it, so never edit this file.
PRAGMA application_id = 1213157200;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    undone INTEGER NOT NULL,
    name TEXT NOT NULL,
    rows TEXT NOT NULL
);
INSERT INTO "history" VALUES(1,0,'Add videos','[["videos",1,null]]');
INSERT INTO "history" VALUES(2,0,'Name view','[["videos",1,["/videos/gym/\u6295\u7bee.mp4","gym/\u6295\u7bee.mp4","0123456789abcdef0123456789abcdef",300,10.0,"gym",""]]]');
INSERT INTO "history" VALUES(3,0,'Set hoop box','[["keyframes",1,null]]');
INSERT INTO "history" VALUES(4,0,'Label swish','[["kinds",1,null],["shots",1,null]]');
INSERT INTO "history" VALUES(5,0,'Change shot','[["shots",2,[1,100,120,"miss","","","suggested",0.25]]]');
INSERT INTO "history" VALUES(6,1,'Label miss','[["shots",4,[1,250,260,"miss","","","confirmed",null]]]');
CREATE TABLE keyframes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video_id INTEGER NOT NULL,
    frame INTEGER NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    w REAL NOT NULL CHECK (w > 0),
    h REAL NOT NULL CHECK (h > 0)
);
INSERT INTO "keyframes" VALUES(1,1,3,10.0,12.5,20.0,16.0);
CREATE TABLE kinds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    label TEXT NOT NULL CHECK (label IN ('make', 'miss'))
);
INSERT INTO "kinds" VALUES(1,'swish','make');
CREATE TABLE models (name TEXT PRIMARY KEY, data BLOB NOT NULL);
INSERT INTO "models" VALUES('current',X'77656967687473');
CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, summary TEXT NOT NULL, data BLOB NOT NULL);
INSERT INTO "runs" VALUES(1,'{"seed": 0}',X'73636F726573');
CREATE TABLE scans (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    position INTEGER NOT NULL
);
INSERT INTO "scans" VALUES(1,1,'a-model',300);
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('scan model','"project"');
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
INSERT INTO "shots" VALUES(1,1,10,40,'make','swish','Ana','confirmed',NULL);
INSERT INTO "shots" VALUES(2,1,100,120,'miss','','','rejected',0.25);
INSERT INTO "shots" VALUES(3,1,200,220,'make','','','suggested',0.75);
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
INSERT INTO "videos" VALUES(1,'/videos/gym/投篮.mp4','gym/投篮.mp4','0123456789abcdef0123456789abcdef',300,10.0,'gym','baseline');
CREATE INDEX videos_by_path ON videos (path);
CREATE INDEX videos_by_content ON videos (fingerprint);
CREATE INDEX keyframes_in_order ON keyframes (video_id, frame);
CREATE INDEX shots_in_order ON shots (video_id, start_frame);
CREATE INDEX scans_by_video ON scans (video_id);
CREATE INDEX history_in_order ON history (undone, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('videos',1);
INSERT INTO "sqlite_sequence" VALUES('keyframes',1);
INSERT INTO "sqlite_sequence" VALUES('kinds',1);
INSERT INTO "sqlite_sequence" VALUES('shots',4);
INSERT INTO "sqlite_sequence" VALUES('scans',1);
INSERT INTO "sqlite_sequence" VALUES('runs',1);
COMMIT;
