-- A store as the first release wrote it. Every later one must open it, so this never changes.
PRAGMA application_id = 1414295405;
PRAGMA user_version = 1;
CREATE TABLE texts (hash TEXT PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE workloads (key TEXT PRIMARY KEY, name TEXT, hardware TEXT, hardware_hash TEXT,
  options TEXT, program TEXT, launch TEXT, system TEXT) WITHOUT ROWID;
CREATE TABLE uses (workload TEXT, hardware_hash TEXT, device TEXT, positions TEXT,
  switches TEXT, plan TEXT, count INTEGER, total_us REAL, saved_us REAL,
  PRIMARY KEY (workload, hardware_hash, device, positions, switches)) WITHOUT ROWID;
CREATE TABLE samples (workload TEXT, compiler TEXT, hardware_hash TEXT, device TEXT,
  positions TEXT, switches TEXT, time_us REAL,
  PRIMARY KEY (workload, compiler, hardware_hash, device, positions, switches)) WITHOUT ROWID;
CREATE TABLE entries (workload TEXT, revision INTEGER, previous INTEGER, event TEXT,
  reason TEXT, date TEXT, compiler TEXT, hardware_hash TEXT, device TEXT, plan TEXT,
  positions TEXT, switches TEXT, time_us REAL, default_us REAL, effort INTEGER,
  PRIMARY KEY (workload, revision)) WITHOUT ROWID;
INSERT INTO texts VALUES ('t', '');
INSERT INTO workloads VALUES ('k', 'add:64', 'mesh-4x4 4x4', 'h', '["hw=mesh-4x4"]', 't', 't', 't');
INSERT INTO uses VALUES ('k', 'h', 'sim', 'block=#0:64', '', 'block=i:64', 3, 30, 6);
INSERT INTO entries VALUES ('k', 1, 0, 'tuned', '', '', '0.1.0', 'h', 'sim', 'block=i:64',
  'block=#0:64', '', 10, 12, 100);
