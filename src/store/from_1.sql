-- From format 1 to format 2. A finding whose reduction was stopped keeps its report and its count.
ALTER TABLE unfinished RENAME TO queue;
ALTER TABLE queue ADD COLUMN target TEXT NOT NULL DEFAULT '';
ALTER TABLE queue ADD COLUMN stage TEXT NOT NULL DEFAULT 'reported';
ALTER TABLE queue ADD COLUMN seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE queue ADD COLUMN source INTEGER;
ALTER TABLE queue ADD COLUMN reference TEXT;
