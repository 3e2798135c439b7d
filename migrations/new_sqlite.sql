-- What the migrations make. Written by `python -m tests.db.test_migrations`.
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
CREATE TABLE attempts (
	id INTEGER NOT NULL,
	name_hash TEXT NOT NULL,
	address TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_attempts PRIMARY KEY (id)
);
CREATE INDEX ix_attempts_address ON attempts (address);
CREATE INDEX ix_attempts_name_hash ON attempts (name_hash);
CREATE TABLE replies (
	fingerprint TEXT NOT NULL,
	request_hash TEXT NOT NULL,
	sample INTEGER NOT NULL,
	attempt INTEGER NOT NULL,
	is_last BOOLEAN NOT NULL,
	text JSON NOT NULL,
	finish TEXT NOT NULL,
	recorded_vote JSON,
	served_model TEXT,
	input_tokens INTEGER,
	output_tokens INTEGER,
	had_schema BOOLEAN NOT NULL,
	seconds DOUBLE,
	created_at DATETIME NOT NULL, after_move BOOLEAN DEFAULT 0 NOT NULL, logprobs JSON,
	CONSTRAINT pk_replies PRIMARY KEY (fingerprint, request_hash, sample, attempt)
);
CREATE TABLE studies (
	id INTEGER NOT NULL,
	origin TEXT NOT NULL,
	description TEXT NOT NULL,
	canary TEXT NOT NULL,
	created_at DATETIME NOT NULL, name TEXT DEFAULT '' NOT NULL, visibility TEXT DEFAULT 'visible' NOT NULL,
	CONSTRAINT pk_studies PRIMARY KEY (id),
	CONSTRAINT uq_studies_name UNIQUE (origin)
);
CREATE TABLE trials (
	person TEXT NOT NULL,
	item_identity TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_trials PRIMARY KEY (person, item_identity)
);
CREATE TABLE users (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	role TEXT NOT NULL,
	password_hash TEXT,
	session_token TEXT NOT NULL,
	is_active BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL, sign_ins JSON DEFAULT '{}' NOT NULL, language TEXT,
	CONSTRAINT pk_users PRIMARY KEY (id),
	CONSTRAINT uq_users_name UNIQUE (name),
	CONSTRAINT uq_users_session_token UNIQUE (session_token)
);
CREATE TABLE workers (
	id TEXT NOT NULL,
	host TEXT NOT NULL,
	pid INTEGER NOT NULL,
	beats INTEGER NOT NULL,
	"left" BOOLEAN NOT NULL,
	CONSTRAINT pk_workers PRIMARY KEY (id)
);
CREATE TABLE datasets (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	data_hash TEXT NOT NULL,
	size INTEGER NOT NULL,
	CONSTRAINT pk_datasets PRIMARY KEY (id),
	CONSTRAINT fk_datasets_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT uq_datasets_study_id_data_hash UNIQUE (study_id, data_hash)
);
CREATE TABLE exposures (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	run_id INTEGER NOT NULL,
	person TEXT,
	what TEXT NOT NULL,
	sight TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_exposures PRIMARY KEY (id),
	CONSTRAINT fk_exposures_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_exposures_study_id ON exposures (study_id);
CREATE TABLE invitations (
	token_hash TEXT NOT NULL,
	user_id INTEGER,
	expires_at DATETIME NOT NULL,
	CONSTRAINT pk_invitations PRIMARY KEY (token_hash),
	CONSTRAINT fk_invitations_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
CREATE TABLE items (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	identity TEXT NOT NULL,
	content JSON NOT NULL,
	CONSTRAINT pk_items PRIMARY KEY (id),
	CONSTRAINT fk_items_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT uq_items_study_id_identity UNIQUE (study_id, identity)
);
CREATE TABLE jobs (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	run_id INTEGER,
	name TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	settings JSON,
	k INTEGER NOT NULL,
	orders JSON NOT NULL,
	status TEXT NOT NULL,
	problem TEXT,
	calls INTEGER NOT NULL,
	answered INTEGER NOT NULL,
	prompt_tokens DOUBLE NOT NULL,
	stored_tally JSON NOT NULL,
	budget DOUBLE,
	busy_with TEXT,
	round_id TEXT NOT NULL,
	round_began_at DATETIME,
	answered_before_round INTEGER NOT NULL, silent_since DATETIME, retry_at DATETIME, last_fault TEXT, replies_until DATETIME, study_settings JSON,
	CONSTRAINT pk_jobs PRIMARY KEY (id),
	CONSTRAINT fk_jobs_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT uq_jobs_busy_with UNIQUE (busy_with)
);
CREATE INDEX ix_jobs_run_id ON jobs (run_id);
CREATE TABLE label_imports (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	rows_hash TEXT NOT NULL, unblinded JSON,
	CONSTRAINT pk_label_imports PRIMARY KEY (id),
	CONSTRAINT fk_label_imports_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT uq_label_imports_study_id_rows_hash UNIQUE (study_id, rows_hash)
);
CREATE TABLE memberships (
	user_id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	adjudicates BOOLEAN NOT NULL,
	CONSTRAINT pk_memberships PRIMARY KEY (user_id, study_id),
	CONSTRAINT fk_memberships_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT fk_memberships_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
CREATE TABLE openings (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	fingerprint TEXT NOT NULL,
	actor TEXT NOT NULL,
	results JSON NOT NULL,
	is_retired BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_openings PRIMARY KEY (id),
	CONSTRAINT fk_openings_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_openings_study_id ON openings (study_id);
CREATE TABLE reports (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	run_id INTEGER NOT NULL,
	interim BOOLEAN NOT NULL,
	document JSON NOT NULL,
	html TEXT NOT NULL,
	disagreements JSON NOT NULL,
	created_at DATETIME NOT NULL, items JSON,
	CONSTRAINT pk_reports PRIMARY KEY (id),
	CONSTRAINT fk_reports_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_reports_run_id ON reports (run_id);
CREATE TABLE samples (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	family TEXT NOT NULL,
	size INTEGER NOT NULL,
	grown_from INTEGER,
	after_results BOOLEAN NOT NULL,
	strategy TEXT NOT NULL,
	strata JSON NOT NULL,
	stratified_on JSON,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_samples PRIMARY KEY (id),
	CONSTRAINT fk_samples_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT uq_samples_study_id_family_size UNIQUE (study_id, family, size)
);
CREATE TABLE schemes (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	wording TEXT NOT NULL,
	definition JSON NOT NULL,
	CONSTRAINT pk_schemes PRIMARY KEY (id),
	CONSTRAINT fk_schemes_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT uq_schemes_study_id_wording UNIQUE (study_id, wording)
);
CREATE TABLE setups (
	study_id INTEGER NOT NULL,
	settings JSON NOT NULL,
	CONSTRAINT pk_setups PRIMARY KEY (study_id),
	CONSTRAINT fk_setups_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE TABLE shares (
	round_id TEXT NOT NULL,
	worker_id TEXT NOT NULL,
	slots INTEGER NOT NULL,
	CONSTRAINT pk_shares PRIMARY KEY (round_id, worker_id),
	CONSTRAINT fk_shares_worker_id FOREIGN KEY(worker_id) REFERENCES workers (id) ON DELETE CASCADE
);
CREATE TABLE tokens (
	id INTEGER NOT NULL,
	token_hash TEXT NOT NULL,
	user_id INTEGER NOT NULL,
	role TEXT NOT NULL,
	created_at DATETIME NOT NULL, name TEXT DEFAULT '' NOT NULL, prefix TEXT, last_used_at DATETIME,
	CONSTRAINT pk_tokens PRIMARY KEY (id),
	CONSTRAINT fk_tokens_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE,
	CONSTRAINT uq_tokens_token_hash UNIQUE (token_hash)
);
CREATE TABLE adjudications (
	id INTEGER NOT NULL,
	item_id INTEGER NOT NULL,
	scheme_id INTEGER NOT NULL,
	adjudicator TEXT NOT NULL,
	value JSON NOT NULL,
	import_id INTEGER,
	created_at DATETIME NOT NULL, is_of_doubt BOOLEAN DEFAULT 0 NOT NULL, is_blind BOOLEAN DEFAULT 1 NOT NULL,
	CONSTRAINT pk_adjudications PRIMARY KEY (id),
	CONSTRAINT fk_adjudications_import_id FOREIGN KEY(import_id) REFERENCES label_imports (id) ON DELETE CASCADE,
	CONSTRAINT fk_adjudications_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE,
	CONSTRAINT fk_adjudications_scheme_id FOREIGN KEY(scheme_id) REFERENCES schemes (id) ON DELETE CASCADE
);
CREATE INDEX ix_adjudications_item_id ON adjudications (item_id);
CREATE INDEX ix_adjudications_scheme_id ON adjudications (scheme_id);
CREATE TABLE asks (
	job_id INTEGER NOT NULL,
	item_id INTEGER NOT NULL,
	scheme_id INTEGER NOT NULL,
	pair_order TEXT NOT NULL,
	request_hash TEXT NOT NULL,
	position INTEGER,
	"references" JSON,
	CONSTRAINT pk_asks PRIMARY KEY (job_id, item_id, scheme_id, pair_order),
	CONSTRAINT fk_asks_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
CREATE INDEX ix_asks_job_id_position ON asks (job_id, position);
CREATE TABLE dataset_items (
	dataset_id INTEGER NOT NULL,
	item_id INTEGER NOT NULL,
	position INTEGER NOT NULL,
	"key" TEXT NOT NULL,
	fields JSON NOT NULL,
	CONSTRAINT pk_dataset_items PRIMARY KEY (dataset_id, item_id),
	CONSTRAINT fk_dataset_items_dataset_id FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE,
	CONSTRAINT fk_dataset_items_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE
);
CREATE INDEX ix_dataset_items_item_id ON dataset_items (item_id);
CREATE TABLE failures (
	job_id INTEGER NOT NULL,
	request_hash TEXT NOT NULL,
	sample INTEGER NOT NULL,
	message TEXT NOT NULL,
	CONSTRAINT pk_failures PRIMARY KEY (job_id, request_hash, sample),
	CONSTRAINT fk_failures_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
CREATE TABLE labels (
	id INTEGER NOT NULL,
	item_id INTEGER NOT NULL,
	scheme_id INTEGER NOT NULL,
	rater TEXT NOT NULL,
	value JSON,
	skipped BOOLEAN NOT NULL,
	note TEXT NOT NULL,
	seconds DOUBLE,
	answered_at BIGINT,
	import_id INTEGER,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_labels PRIMARY KEY (id),
	CONSTRAINT fk_labels_import_id FOREIGN KEY(import_id) REFERENCES label_imports (id) ON DELETE CASCADE,
	CONSTRAINT fk_labels_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE,
	CONSTRAINT fk_labels_scheme_id FOREIGN KEY(scheme_id) REFERENCES schemes (id) ON DELETE CASCADE,
	CONSTRAINT uq_labels_item_id_rater_scheme_id_answered_at UNIQUE (item_id, rater, scheme_id, answered_at)
);
CREATE INDEX ix_labels_scheme_id ON labels (scheme_id);
CREATE TABLE runs (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	number INTEGER NOT NULL,
	identity TEXT NOT NULL,
	phase TEXT NOT NULL,
	stored_settings JSON NOT NULL,
	dataset_id INTEGER NOT NULL,
	scheme_ids JSON NOT NULL,
	sample_id INTEGER,
	label_import_id INTEGER,
	carried JSON NOT NULL,
	parent_id INTEGER,
	output_dir TEXT,
	created_at DATETIME NOT NULL, queue_id INTEGER, labels_read_at DATETIME, is_batch BOOLEAN DEFAULT 0 NOT NULL, looks_tested INTEGER, decided_at INTEGER,
	CONSTRAINT pk_runs PRIMARY KEY (id),
	CONSTRAINT fk_runs_dataset_id FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE,
	CONSTRAINT fk_runs_sample_id FOREIGN KEY(sample_id) REFERENCES samples (id) ON DELETE CASCADE,
	CONSTRAINT fk_runs_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT uq_runs_study_id_identity UNIQUE (study_id, identity),
	CONSTRAINT uq_runs_study_id_number UNIQUE (study_id, number)
);
CREATE TABLE sampled_items (
	sample_id INTEGER NOT NULL,
	item_id INTEGER NOT NULL,
	stratum TEXT NOT NULL,
	weight DOUBLE NOT NULL,
	CONSTRAINT pk_sampled_items PRIMARY KEY (sample_id, item_id),
	CONSTRAINT fk_sampled_items_sample_id FOREIGN KEY(sample_id) REFERENCES samples (id) ON DELETE CASCADE
);
CREATE TABLE sealed_items (
	item_id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	is_retired BOOLEAN NOT NULL,
	CONSTRAINT pk_sealed_items PRIMARY KEY (item_id),
	CONSTRAINT fk_sealed_items_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE,
	CONSTRAINT fk_sealed_items_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_sealed_items_study_id ON sealed_items (study_id);
CREATE TABLE sightings (
	person TEXT NOT NULL,
	item_id INTEGER NOT NULL,
	sight TEXT NOT NULL,
	exposure_id INTEGER NOT NULL,
	CONSTRAINT pk_sightings PRIMARY KEY (person, item_id, sight),
	CONSTRAINT fk_sightings_exposure_id FOREIGN KEY(exposure_id) REFERENCES exposures (id) ON DELETE CASCADE
);
CREATE INDEX ix_sightings_exposure_id ON sightings (exposure_id);
CREATE TABLE verdicts (
	job_id INTEGER NOT NULL,
	item_id INTEGER NOT NULL,
	scheme_id INTEGER NOT NULL,
	verdict JSON NOT NULL,
	CONSTRAINT pk_verdicts PRIMARY KEY (job_id, item_id, scheme_id),
	CONSTRAINT fk_verdicts_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
CREATE TABLE drafts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	settings JSON NOT NULL,
	output_dir TEXT,
	run_id INTEGER,
	updated_at DATETIME NOT NULL, study_id INTEGER, set_aside JSON DEFAULT '{}' NOT NULL, autosaved_by TEXT, step TEXT,
	CONSTRAINT fk_drafts_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE drift_checks (
	id INTEGER NOT NULL,
	run_id INTEGER NOT NULL,
	fingerprint TEXT NOT NULL,
	job_id INTEGER NOT NULL,
	result JSON,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_drift_checks PRIMARY KEY (id),
	CONSTRAINT fk_drift_checks_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE,
	CONSTRAINT fk_drift_checks_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE INDEX ix_drift_checks_run_id ON drift_checks (run_id);
CREATE TABLE transitions (
	id INTEGER NOT NULL,
	run_id INTEGER NOT NULL,
	phase TEXT NOT NULL,
	actor TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_transitions PRIMARY KEY (id),
	CONSTRAINT fk_transitions_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE INDEX ix_transitions_run_id ON transitions (run_id);
CREATE TABLE queues (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	sample_id INTEGER NOT NULL,
	ticket INTEGER NOT NULL,
	is_open BOOLEAN NOT NULL,
	scheme_ids JSON NOT NULL,
	import_id INTEGER,
	carried JSON NOT NULL,
	size INTEGER NOT NULL,
	unfilled INTEGER NOT NULL, formats JSON,
	CONSTRAINT pk_queues PRIMARY KEY (id),
	CONSTRAINT fk_queues_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT fk_queues_sample_id FOREIGN KEY(sample_id) REFERENCES samples (id) ON DELETE CASCADE,
	CONSTRAINT fk_queues_import_id FOREIGN KEY(import_id) REFERENCES label_imports (id) ON DELETE CASCADE
);
CREATE INDEX ix_queues_study_id ON queues (study_id);
CREATE TABLE seats (
	id INTEGER NOT NULL,
	queue_id INTEGER NOT NULL,
	item_id INTEGER NOT NULL,
	position BIGINT NOT NULL,
	wanted INTEGER NOT NULL,
	state TEXT NOT NULL,
	rater TEXT,
	turn INTEGER,
	lease_ends DATETIME, counts BOOLEAN DEFAULT 1 NOT NULL,
	CONSTRAINT pk_seats PRIMARY KEY (id),
	CONSTRAINT fk_seats_queue_id FOREIGN KEY(queue_id) REFERENCES queues (id) ON DELETE CASCADE,
	CONSTRAINT fk_seats_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE,
	CONSTRAINT uq_seats_item_id_queue_id_rater UNIQUE (item_id, queue_id, rater)
);
CREATE INDEX ix_seats_queue_id_state_position ON seats (queue_id, state, position);
CREATE INDEX ix_seats_queue_id_rater_state_turn ON seats (queue_id, rater, state, turn);
CREATE TABLE unfinished (
	id INTEGER NOT NULL,
	part TEXT NOT NULL,
	row_id INTEGER NOT NULL,
	CONSTRAINT pk_unfinished PRIMARY KEY (id)
);
CREATE TABLE trial_calls (
	draft_id INTEGER NOT NULL,
	fingerprint TEXT NOT NULL,
	request_hash TEXT NOT NULL,
	item_identity TEXT NOT NULL,
	began_at DATETIME,
	alive_at DATETIME,
	failure TEXT,
	CONSTRAINT pk_trial_calls PRIMARY KEY (draft_id, fingerprint, request_hash)
);
CREATE TABLE deleted_configs (
	origin_hash TEXT NOT NULL,
	CONSTRAINT pk_deleted_configs PRIMARY KEY (origin_hash)
);
CREATE TABLE highest_ids (
	table_name TEXT NOT NULL,
	highest INTEGER NOT NULL,
	CONSTRAINT pk_highest_ids PRIMARY KEY (table_name)
);
CREATE TABLE images (
	hash TEXT NOT NULL,
	study_id INTEGER NOT NULL,
	dataset_id INTEGER NOT NULL,
	media_type TEXT NOT NULL,
	data BLOB NOT NULL,
	CONSTRAINT pk_images PRIMARY KEY (hash, study_id),
	CONSTRAINT fk_images_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT fk_images_dataset_id FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE
);
CREATE INDEX ix_images_study_id ON images (study_id);
CREATE INDEX ix_images_dataset_id ON images (dataset_id);
CREATE TABLE group_links (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	token_hash TEXT NOT NULL,
	max_uses INTEGER NOT NULL,
	expires_at DATETIME NOT NULL,
	is_revoked BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_group_links PRIMARY KEY (id),
	CONSTRAINT uq_group_links_token_hash UNIQUE (token_hash),
	CONSTRAINT fk_group_links_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_group_links_study_id ON group_links (study_id);
CREATE TABLE group_link_uses (
	id INTEGER NOT NULL,
	link_id INTEGER NOT NULL,
	user_id INTEGER NOT NULL,
	CONSTRAINT pk_group_link_uses PRIMARY KEY (id),
	CONSTRAINT uq_group_link_uses_link_id_user_id UNIQUE (link_id, user_id),
	CONSTRAINT fk_group_link_uses_link_id FOREIGN KEY(link_id) REFERENCES group_links (id) ON DELETE CASCADE,
	CONSTRAINT fk_group_link_uses_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
CREATE TABLE practice_items (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	identity TEXT NOT NULL,
	stored_content JSON NOT NULL,
	item_key TEXT,
	answers JSON NOT NULL,
	explanation TEXT NOT NULL,
	config_entry TEXT,
	is_removed BOOLEAN NOT NULL,
	CONSTRAINT pk_practice_items PRIMARY KEY (id),
	CONSTRAINT uq_practice_items_study_id_identity UNIQUE (study_id, identity),
	CONSTRAINT fk_practice_items_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE TABLE practice_answers (
	id INTEGER NOT NULL,
	practice_item_id INTEGER NOT NULL,
	scheme_id INTEGER NOT NULL,
	rater TEXT NOT NULL,
	value JSON NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_practice_answers PRIMARY KEY (id),
	CONSTRAINT uq_practice_answers_practice_item_id_rater_scheme_id UNIQUE (practice_item_id, rater, scheme_id),
	CONSTRAINT fk_practice_answers_practice_item_id FOREIGN KEY(practice_item_id) REFERENCES practice_items (id) ON DELETE CASCADE,
	CONSTRAINT fk_practice_answers_scheme_id FOREIGN KEY(scheme_id) REFERENCES schemes (id) ON DELETE CASCADE
);
CREATE INDEX ix_practice_answers_scheme_id ON practice_answers (scheme_id);
CREATE TABLE batches (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	run_id INTEGER NOT NULL,
	calibration_id INTEGER NOT NULL,
	name TEXT NOT NULL,
	content_hash TEXT NOT NULL,
	label_budget INTEGER NOT NULL,
	stored_result JSON,
	changes JSON,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_batches PRIMARY KEY (id),
	CONSTRAINT uq_batches_study_id_name UNIQUE (study_id, name),
	CONSTRAINT uq_batches_run_id UNIQUE (run_id),
	CONSTRAINT fk_batches_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT fk_batches_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE,
	CONSTRAINT fk_batches_calibration_id FOREIGN KEY(calibration_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE INDEX ix_batches_calibration_id ON batches (calibration_id);
CREATE INDEX ix_replies_newest ON replies (fingerprint, created_at);
CREATE TABLE doubts (
	item_id INTEGER NOT NULL,
	scheme_id INTEGER NOT NULL,
	CONSTRAINT pk_doubts PRIMARY KEY (item_id, scheme_id),
	CONSTRAINT fk_doubts_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE,
	CONSTRAINT fk_doubts_scheme_id FOREIGN KEY(scheme_id) REFERENCES schemes (id) ON DELETE CASCADE
);
CREATE INDEX ix_doubts_scheme_id ON doubts (scheme_id);
CREATE TABLE searches (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	run_id INTEGER NOT NULL,
	judge TEXT NOT NULL,
	identity TEXT NOT NULL,
	actor TEXT NOT NULL,
	status TEXT NOT NULL,
	max_calls INTEGER NOT NULL,
	calls_used INTEGER NOT NULL,
	writer_calls INTEGER NOT NULL,
	candidates INTEGER NOT NULL,
	spent DOUBLE NOT NULL,
	is_finishing BOOLEAN NOT NULL,
	note TEXT,
	output_dir TEXT,
	owner TEXT,
	host TEXT,
	best_texts JSON,
	figures JSON,
	written JSON NOT NULL,
	result_run_id INTEGER,
	pid INTEGER,
	alive_at DATETIME,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_searches PRIMARY KEY (id),
	CONSTRAINT fk_searches_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
	CONSTRAINT fk_searches_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE search_requests (
	study_id INTEGER NOT NULL,
	reply_key TEXT NOT NULL,
	request_hash TEXT NOT NULL,
	CONSTRAINT pk_search_requests PRIMARY KEY (study_id, reply_key, request_hash),
	CONSTRAINT fk_search_requests_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_dataset_items_key ON dataset_items ("key");
INSERT INTO "alembic_version" VALUES('0024');
