-- Written by hoopdesk with project format 1. format-1-steps.json is what that version shows.
PRAGMA application_id = 1213157200;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    undone INTEGER NOT NULL,
    name TEXT NOT NULL,
    rows TEXT NOT NULL
);
INSERT INTO "history" VALUES(1,0,'Import','[["videos",1,null],["keyframes",1,null],["shots",1,null],["shots",2,null],["shots",3,null]]');
INSERT INTO "history" VALUES(2,0,'Import','[["shots",9,null]]');
INSERT INTO "history" VALUES(3,0,'Change shot','[["shots",1,[1,10,30,"make","","","confirmed",null]]]');
INSERT INTO "history" VALUES(4,0,'Delete shot','[["shots",2,[1,100,120,"make","","","confirmed",null]]]');
INSERT INTO "history" VALUES(5,0,'Change shot','[["shots",5,[1,500,520,"make","","","suggested",0.9]]]');
INSERT INTO "history" VALUES(6,0,'Change shot','[["shots",6,[1,600,620,"make","","","suggested",0.9]]]');
INSERT INTO "history" VALUES(7,0,'Change shot','[["shots",7,[1,700,720,"make","","","suggested",0.9]]]');
INSERT INTO "history" VALUES(8,0,'Set hoop box','[["keyframes",1,[1,0,10.0,12.0,20.0,16.0]]]');
INSERT INTO "history" VALUES(9,0,'Add videos','[["videos",2,null]]');
INSERT INTO "history" VALUES(10,0,'Label swish','[["kinds",1,null],["shots",10,null]]');
INSERT INTO "history" VALUES(11,0,'Set hoop box','[["keyframes",2,null]]');
INSERT INTO "history" VALUES(12,0,'Remove videos','[["videos",2,["/videos/gym/b.mp4","../../videos/gym/b.mp4","b.mp4",900,30.0,"gym",""]],["shots",10,[2,5,25,"make","swish","","confirmed",null]],["keyframes",2,[2,3,1.0,2.0,20.0,16.0]]]');
INSERT INTO "history" VALUES(13,0,'Add videos','[["videos",3,null]]');
INSERT INTO "history" VALUES(14,1,'Set hoop box','[["keyframes",3,[3,3,5.0,2.0,20.0,16.0]]]');
INSERT INTO "history" VALUES(15,1,'Change shot','[["shots",8,[1,800,820,"make","","","rejected",0.9]]]');
INSERT INTO "history" VALUES(16,1,'Remove hoop box','[["keyframes",1,null]]');
CREATE TABLE keyframes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video_id INTEGER NOT NULL,
    frame INTEGER NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    w REAL NOT NULL CHECK (w > 0),
    h REAL NOT NULL CHECK (h > 0)
);
INSERT INTO "keyframes" VALUES(1,1,0,11.0,13.0,20.0,16.0);
CREATE TABLE kinds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    label TEXT NOT NULL CHECK (label IN ('make', 'miss'))
);
INSERT INTO "kinds" VALUES(1,'swish','make');
CREATE TABLE models (name TEXT PRIMARY KEY, data BLOB NOT NULL);
INSERT INTO "models" VALUES('current',X'77656967687473');
CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, summary TEXT NOT NULL, data BLOB NOT NULL);
CREATE TABLE scans (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    position INTEGER NOT NULL
);
INSERT INTO "scans" VALUES(1,1,'key',900);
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
INSERT INTO "shots" VALUES(1,1,10,30,'miss','','','confirmed',NULL);
INSERT INTO "shots" VALUES(3,1,200,220,'make','','','confirmed',NULL);
INSERT INTO "shots" VALUES(4,1,400,420,'make','','','suggested',0.9);
INSERT INTO "shots" VALUES(5,1,495,520,'make','','','suggested',0.9);
INSERT INTO "shots" VALUES(6,1,600,620,'make','','Ana','suggested',0.9);
INSERT INTO "shots" VALUES(7,1,700,720,'make','','','confirmed',0.9);
INSERT INTO "shots" VALUES(8,1,800,820,'make','','','suggested',0.9);
INSERT INTO "shots" VALUES(9,1,300,320,'miss','','','suggested',0.3);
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
INSERT INTO "videos" VALUES(1,'/videos/gym/a.mp4','../../videos/gym/a.mp4','a.mp4',900,30.0,'Main gym','');
INSERT INTO "videos" VALUES(3,'/videos/gym/c.mp4','../../videos/gym/c.mp4','c.mp4',900,30.0,'gym','');
CREATE INDEX videos_by_path ON videos (path);
CREATE INDEX videos_by_content ON videos (fingerprint);
CREATE INDEX keyframes_in_order ON keyframes (video_id, frame);
CREATE INDEX shots_in_order ON shots (video_id, start_frame);
CREATE INDEX scans_by_video ON scans (video_id);
CREATE INDEX history_in_order ON history (undone, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('videos',3);
INSERT INTO "sqlite_sequence" VALUES('keyframes',3);
INSERT INTO "sqlite_sequence" VALUES('shots',10);
INSERT INTO "sqlite_sequence" VALUES('scans',1);
INSERT INTO "sqlite_sequence" VALUES('kinds',1);
COMMIT;
