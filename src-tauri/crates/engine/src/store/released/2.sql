-- A store of format 2, with a branch whose parent is deleted. Never edit it.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    title      TEXT NOT NULL,
    dir        TEXT NOT NULL,
    archived   INTEGER NOT NULL,
    -- Has an open loop or is unseen, so every snapshot holds it.
    pinned     INTEGER NOT NULL,
    -- Has work that a restart would interrupt.
    working    INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    record     TEXT NOT NULL
, deleted INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO sessions VALUES('38b215382413','','',0,0,0,1798890698938,'',1);
INSERT INTO sessions VALUES('cdc8f4dc76ba','Keep going. (branch)','/project',0,1,0,1798890699062,'{"id":"cdc8f4dc76ba","title":"Keep going. (branch)","dir":"/project","account":"unknown","worktree":null,"archived":false,"created_at":1798890699062,"updated_at":1798890699062,"state":{"agent":"scripted","model":null,"conversation":"dfc9a4ea-97f6-41dd-94ae-5fa8188fd799","permissions":"full","approval_timeout":"10m","checkpoints":true,"goal_loop":{"id":1,"goal":"Keep going.","loop_prompt":"","iteration":1,"cap":1,"checks":[],"base_tree":"e62ab254307d670bf1b8715e18ff0a6e7b93a6d4","base_is_late":true,"has_unsaved_work":false,"original_cap":1,"budget":{"time_ms":28800000,"tokens":30000000,"cost":50.0,"finish_by":null},"spend":{"time_ms":172,"tokens":220,"cost":null},"review":"claim","reviewer":null,"stall":3,"fallback":[],"fresh":false,"started_at":1798890698738,"halt":{"reason":"user","detail":"This is a new branch. Resume to carry on from here.","until_message":false},"round":null,"claim":null,"wait":null,"checks_due":true,"checks_passed":false,"proof":[],"summary":null,"tallies":{"empty_iterations":0,"setbacks":0,"rejections":0},"origin":null,"steering":[],"history":["1 (progress): That is all for this turn."],"news":[],"memory":"Whole","changes":null,"answering_block":false,"first_choice":["scripted",null],"limited":[]},"outbox":[],"unseen":false,"tree":"e62ab254307d670bf1b8715e18ff0a6e7b93a6d4","work":{"Idle":{"since":1798890698938}},"link":"Down","context_used":true,"background":"None","requests":[],"presence":"Here","troubles":{"failed_deliveries":0,"retries":0,"limits":0,"unwanted_turns":0,"failing_since":null,"backoff":null},"checkpoint_due":null,"saved_for":null,"hushed":false,"recorded":["paused","user"],"tickets":3,"checkpoint_count":1,"clock":1798890699062}}',0);
CREATE TABLE entries (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id      INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    parent  INTEGER,
    body    TEXT NOT NULL,
    kind    TEXT NOT NULL GENERATED ALWAYS AS (body ->> 'kind') STORED,
    UNIQUE (session, id)
) STRICT;
INSERT INTO entries VALUES('38b215382413',1,1798890698738,NULL,'{"kind":"loop_started","goal":"Keep going.","by_agent":false}');
INSERT INTO entries VALUES('38b215382413',2,1798890698865,NULL,'{"kind":"iteration","number":1,"cap":1,"retry":false,"prompt":"[Goal Loop] iteration 1/1\n\nGoal:\nKeep going.\n\nKeep working; the user''s later words win over the goal. When ALL of it is met, call goal_loop_complete with outcome \"done\"; it will be verified. If only the user can unblock you, use \"blocked\". To wait for something, call goal_loop_wait and end your turn."}');
INSERT INTO entries VALUES('38b215382413',3,1798890698887,NULL,'{"kind":"tool","tool":"command","title":"echo 1 >> work.log","status":"done","input":"echo 1 >> work.log","output":"","diff":null}');
INSERT INTO entries VALUES('38b215382413',4,1798890698909,NULL,'{"kind":"assistant","text":"That is all for this turn."}');
INSERT INTO entries VALUES('38b215382413',5,1798890698910,NULL,'{"kind":"verdict","iteration":1,"verdict":"progress","summary":"That is all for this turn.","tokens":220,"time_ms":45}');
INSERT INTO entries VALUES('38b215382413',6,1798890698910,NULL,'{"kind":"state","state":"paused","reason":"cap","detail":"It has used all 1 of its iterations. Raise the cap to carry on.","until":null,"proof":[]}');
INSERT INTO entries VALUES('38b215382413',7,1798890698938,NULL,'{"kind":"checkpoint","id":"c1","iteration":null,"label":"On turning checkpoints on","tree":"e62ab254307d670bf1b8715e18ff0a6e7b93a6d4"}');
INSERT INTO entries VALUES('cdc8f4dc76ba',8,1798890699062,NULL,'{"kind":"notice","level":"info","text":"Branched from session 38b215382413."}');
INSERT INTO entries VALUES('cdc8f4dc76ba',9,1798890699062,NULL,'{"kind":"state","state":"paused","reason":"user","detail":"This is a new branch. Resume to carry on from here.","until":null,"proof":[]}');
CREATE TABLE seen (
    session     TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    loop        INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    PRIMARY KEY (session, loop, fingerprint)
) STRICT, WITHOUT ROWID;
INSERT INTO seen VALUES('cdc8f4dc76ba',1,-3589413700726167398);
INSERT INTO seen VALUES('cdc8f4dc76ba',1,-1918010274906764194);
CREATE TABLE shared (
    session TEXT NOT NULL REFERENCES sessions,
    last    INTEGER NOT NULL,
    owner   TEXT NOT NULL REFERENCES sessions,
    PRIMARY KEY (session, last)
) STRICT, WITHOUT ROWID;
INSERT INTO shared VALUES('cdc8f4dc76ba',7,'38b215382413');
CREATE INDEX sessions_by_time ON sessions (updated_at);
CREATE INDEX pinned_sessions ON sessions (id) WHERE pinned;
CREATE INDEX working_sessions ON sessions (id) WHERE working;
CREATE INDEX entries_by_kind ON entries (session, kind, id);
CREATE INDEX deleted_sessions ON sessions (id) WHERE deleted;
CREATE INDEX shared_by_owner ON shared (owner, last);
COMMIT;
PRAGMA user_version = 2;
