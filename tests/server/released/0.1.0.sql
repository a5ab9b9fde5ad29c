-- A database as release 0.1.0 wrote it, with simulated answers. Never edit or regenerate it.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	study TEXT NOT NULL, 
	session_id INTEGER, 
	action TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_audit PRIMARY KEY (id), 
	CONSTRAINT fk_audit_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
CREATE TABLE earlier_participants (
	study TEXT NOT NULL, 
	recruiter_id TEXT NOT NULL, 
	CONSTRAINT pk_earlier_participants PRIMARY KEY (study, recruiter_id)
);
CREATE TABLE events (
	id INTEGER NOT NULL, 
	session_id INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	detail JSON NOT NULL, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_events PRIMARY KEY (id), 
	CONSTRAINT fk_events_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES(1,1,0,'screen','{"screen": "instructions", "rt_ms": 500.0, "answer": {}}',1.79890914912148499487e+09);
INSERT INTO "events" VALUES(2,1,1,'screen','{"screen": "checks", "rt_ms": 500.0, "answer": {"q1": "2", "q2": "1", "q3": "3"}, "passed": true}',1.79890914912656092643e+09);
INSERT INTO "events" VALUES(3,1,2,'screen','{"screen": "story", "rt_ms": 500.0, "answer": {}}',1.79890914912812161438e+09);
INSERT INTO "events" VALUES(4,1,3,'screen','{"screen": "examples", "rt_ms": 500.0, "answer": {}}',1.79890914913167119029e+09);
INSERT INTO "events" VALUES(5,1,7,'screen','{"screen": "demographics", "rt_ms": 500.0}',1.7989091491474196911e+09);
INSERT INTO "events" VALUES(6,1,8,'screen','{"screen": "debrief", "rt_ms": 500.0, "answer": {}}',1.79890914914909243581e+09);
INSERT INTO "events" VALUES(7,2,0,'screen','{"screen": "instructions", "rt_ms": 500.0, "answer": {}}',1.79890914915516090394e+09);
INSERT INTO "events" VALUES(8,2,1,'screen','{"screen": "checks", "rt_ms": 500.0, "answer": {"q1": "2", "q2": "1", "q3": "3"}, "passed": true}',1.79890914915644168853e+09);
INSERT INTO "events" VALUES(9,2,2,'screen','{"screen": "story", "rt_ms": 500.0, "answer": {}}',1.79890914915752816202e+09);
INSERT INTO "events" VALUES(10,2,3,'screen','{"screen": "examples", "rt_ms": 500.0, "answer": {}}',1.79890914915885376931e+09);
INSERT INTO "events" VALUES(11,3,0,'screen','{"screen": "instructions", "rt_ms": 500.0, "answer": {}}',1.79890914917569780346e+09);
INSERT INTO "events" VALUES(12,3,1,'screen','{"screen": "familiarisation", "rt_ms": 500.0, "answer": {}}',1.79890914917890381817e+09);
CREATE TABLE identities (
	session_id INTEGER NOT NULL, 
	study TEXT NOT NULL, 
	recruiter TEXT NOT NULL, 
	recruiter_id TEXT NOT NULL, 
	lower_id TEXT NOT NULL, 
	link_values JSON NOT NULL, 
	CONSTRAINT pk_identities PRIMARY KEY (session_id), 
	CONSTRAINT fk_identities_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_identities_lower_id_recruiter_study UNIQUE (lower_id, recruiter, study)
);
INSERT INTO "identities" VALUES(1,'lines','prolific','finished','finished','{}');
INSERT INTO "identities" VALUES(2,'lines','plain','under-way','under-way','{}');
INSERT INTO "identities" VALUES(3,'plankton','plain','under-way','under-way','{}');
CREATE TABLE login_attempts (
	id INTEGER NOT NULL, 
	browser TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_login_attempts PRIMARY KEY (id)
);
CREATE TABLE logins (
	token_hash TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	CONSTRAINT pk_logins PRIMARY KEY (token_hash)
);
CREATE TABLE payments (
	session_id INTEGER NOT NULL, 
	round INTEGER NOT NULL, 
	bonus_cents INTEGER NOT NULL, 
	CONSTRAINT pk_payments PRIMARY KEY (session_id), 
	CONSTRAINT fk_payments_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
CREATE TABLE sessions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	token_hash TEXT NOT NULL, 
	study TEXT NOT NULL, 
	version_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	recruiter TEXT NOT NULL, 
	condition TEXT NOT NULL, 
	seed BIGINT NOT NULL, 
	status TEXT NOT NULL, 
	step INTEGER NOT NULL, 
	screen TEXT NOT NULL, 
	state JSON NOT NULL, 
	n_trials INTEGER NOT NULL, 
	last_feedback_ms DOUBLE, 
	started_at DOUBLE NOT NULL, 
	last_seen_at DOUBLE NOT NULL, 
	finished_at DOUBLE, 
	ended_by TEXT, 
	verdicts JSON, 
	passed BOOLEAN NOT NULL, 
	override BOOLEAN, 
	override_reason TEXT, 
	demographics JSON, 
	simulator JSON, 
	code TEXT NOT NULL, 
	paid_at DOUBLE, 
	CONSTRAINT fk_sessions_study FOREIGN KEY(study) REFERENCES studies (name), 
	CONSTRAINT fk_sessions_version_id FOREIGN KEY(version_id) REFERENCES study_versions (id), 
	CONSTRAINT uq_sessions_token_hash UNIQUE (token_hash)
);
INSERT INTO "sessions" VALUES(1,'3ba3f5f43b92602683c19aee62a20342b084dd5971ddd33808d81a328879a547','lines',1,'real','prolific','twelve-random',61943166542832,'finished',9,'done','{"stage": "done"}',19,NULL,1.79890914910599088671e+09,1.79890914914909243581e+09,1.79890914914023685453e+09,'completed','[{"rule": "accuracy", "excludes": false, "value": 1.0, "threshold": 0.8}]',1,NULL,NULL,'{"age": 30, "gender": null, "comments": null}',NULL,'TF9AF4RM',NULL);
INSERT INTO "sessions" VALUES(2,'bdb339768bc5e4fecbe55a442056919b2b325907d49bcbf3bf8de13781996a83','lines',1,'real','plain','four',250495577189747,'active',5,'test','{"stage": "task", "task": {"position": 3}}',9,NULL,1.79890914915236830706e+09,1.79890914916019582746e+09,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'AY93D43A',NULL);
INSERT INTO "sessions" VALUES(3,'cd93782b7fb95559de14f738b65988af85d41dc1565f7c7d1ed2d035665b519c','plankton',2,'real','plain','deterministic',263045947759022,'active',4,'learn','{"stage": "task", "task": {"done": 2, "record": ["be", [0, 1, 0, 0, 1]], "interlude": null, "next": [0, "A"], "began": 1798909149.1789038}}',2,NULL,1.79890914916547560694e+09,1.79890914918475246426e+09,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'REEPEM6K',NULL);
CREATE TABLE settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_settings PRIMARY KEY (name)
);
CREATE TABLE studies (
	name TEXT NOT NULL, 
	state TEXT NOT NULL, 
	CONSTRAINT pk_studies PRIMARY KEY (name)
);
INSERT INTO "studies" VALUES('lines','open');
INSERT INTO "studies" VALUES('plankton','open');
CREATE TABLE study_versions (
	id INTEGER NOT NULL, 
	study TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	design TEXT NOT NULL, 
	definition TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	CONSTRAINT pk_study_versions PRIMARY KEY (id), 
	CONSTRAINT fk_study_versions_study FOREIGN KEY(study) REFERENCES studies (name), 
	CONSTRAINT uq_study_versions_study_digest UNIQUE (study, digest)
);
INSERT INTO "study_versions" VALUES(1,'lines',1,'cfd575cb031d','992793e48ce5','{"task": "lines", "language": "en", "demographics": true, "design": {"labels": ["Blicket", "Wuggam"], "keys": ["f", "j"], "dimensions": ["position"], "reverse": false, "scale_to_window": true, "examples_a": [21.0, 23.0, 25.0, 27.0, 29.0, 31.0, 33.0, 35.0, 37.0, 39.0, 41.0, 43.0], "examples_b": [73.0, 77.0, 85.0, 87.0], "test_values": [30.0, 55.0, 80.0]}, "conditions": [{"name": "four", "quota": 100, "factors": {"examples": "four", "cover_story": "none"}, "response_type": "choice", "repeats": 1, "n_examples": 4, "examples_a": null, "n_shown_first": null, "story": "To begin, here are a few examples of each category from our catalogues.", "reveal": "", "reminder": "These examples come from our catalogues."}, {"name": "twelve-helpful", "quota": 100, "factors": {"examples": "twelve", "cover_story": "helpful"}, "response_type": "choice", "repeats": 1, "n_examples": 12, "examples_a": null, "n_shown_first": 4, "story": "To begin, here are a few examples of each category from our catalogues.", "reveal": "The computer has put you in group **K8**. This group gets extra help: **{n_more}** more **{label_a}s**, which a helpful teacher picked from our {label_a} catalogue.\n", "reminder": "A helpful teacher picked the last {n_more} {label_a}s from our {label_a} catalogue."}, {"name": "twelve-random", "quota": 100, "factors": {"examples": "twelve", "cover_story": "random"}, "response_type": "choice", "repeats": 1, "n_examples": 12, "examples_a": null, "n_shown_first": null, "story": "The computer has put you in group **J16**. For this group we draw **{n_total}** objects at random from our catalogue, and sort them into their categories on the screen to give you some examples.\n", "reveal": "", "reminder": "These {n_total} objects were drawn at random from our catalogue."}], "checks": [{"question": "From how many categories will you see examples?", "options": ["One", "Two", "Three"], "correct": 2}, {"question": "What happens to the examples while you judge new objects?", "options": ["They stay on the screen", "They disappear", "They are replaced by others"], "correct": 1}, {"question": "What will you do with each new object?", "options": ["Draw it from memory", "Say how much I like it", "Judge whether it belongs in a category"], "correct": 3}], "exclusions": {"earlier_participation": true, "accuracy": 0.8}, "recruiting": {"related_studies": ["lines-categorization", "lines-generalization", "lines-sampling"], "lapse_minutes": 10.0, "id_parameter": "id", "prolific": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}, "sona": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}, "connect": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}, "plain": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}}, "text": {"title": "A study of categories", "consent": "# Before you begin\n\nThis is a research study of how people learn categories. You will look at pictures and say which category you think they belong to. We know of no risks beyond those of everyday computer use.\n\nWe record your answers and their timing, the size of your browser window, and when you switch away from it. If your link holds a participant ID, we keep it apart from your answers and use it to pay you and to see who has taken part. We do not record your IP address. Answers may be published without that ID.\n\nTaking part is voluntary. You can stop at any time, and *Withdraw* at the foot of the page deletes your answers.\n\nBy agreeing, you confirm that you are at least 18 and wish to take part.\n", "agree": "I agree", "decline": "I do not agree", "continue": "Continue", "space_key": "Space", "checks": "# A few questions about the instructions", "checks_failed": "At least one answer was not right. Please read the instructions once more.", "answer_required": "Please choose an answer.", "demographics": "# About you\n\nEvery question is optional.\n", "age": "Age in years", "age_invalid": "Please give a whole number from 1 to 120, or leave this empty.", "gender": "Gender", "gender_woman": "Woman", "gender_man": "Man", "gender_other": "Non-binary or another gender", "gender_unsaid": "Prefer not to say", "comments": "Is there anything you would like to tell us?", "finish": "Finish", "completed": "# Thank you\n\nAll your answers are saved.\n", "no_consent": "# You have chosen not to take part\n\nThank you for considering it. You can close this page.\n", "screened_out": "# Thank you for your interest\n\nYou have taken part in a similar study before, so we cannot include you in this one.\n", "unsuitable_device": "# Thank you for your interest\n\nThis study needs a larger screen. You are welcome to open the link on another device.\n", "already_done": "# You have already taken part\n\nYour completion code is shown only in the browser in which you finished. If you have lost it, please contact the researcher.\n", "full": "# All places are taken for now\n\nOne may open again, so you are welcome to try later. If you accepted this study on a recruiting site, please return it there.\n", "paused": "# This study is paused\n\nPlease try again later. If you accepted this study on a recruiting site, please return it there.\n", "closed": "# This study has closed\n\nThank you for your interest. If you accepted it on a recruiting site, please return it there.\n", "bad_link": "# This link is incomplete\n\nYour participant ID was not filled in. Please open the study from the site that invited you, or tell the researcher.\n", "your_code": "Your code", "return": "Return to the site that invited you", "too_small": "# This window is too small\n\nThe study needs a window of at least {width} \u00d7 {height} pixels. Please enlarge it, or open the link on a computer with a larger screen.\n", "cannot_enlarge": "I cannot make it larger", "withdraw": "Withdraw", "withdraw_question": "## Withdraw from the study?\n\nThis ends the study for you and deletes your answers. It cannot be undone.\n", "withdraw_confirm": "Withdraw and delete my answers", "withdraw_cancel": "Stay in the study", "withdrawn": "# You have withdrawn\n\nYour answers are deleted. You can close this page.\n", "reconnecting": "Reconnecting\u2026 Your answers are safe. Please keep this page open.", "error": "Something went wrong. Your answers so far are saved; please reload the page.", "needs_javascript": "This study needs JavaScript. Please switch it on and reload the page.", "preview": "Preview: nothing here counts.", "preview_again": "Start again", "instructions": "# Instructions\n\nWe want to see how well you can tell apart two categories of objects that look alike. Each object is a box with a black line in it.\n\nFirst you will see a few examples of each category. Take the time to study them, then continue. After that you will judge new objects, one at a time. The examples stay on the screen throughout, so you do not need to remember them.\n", "instructions_choice": "For each new object, choose the category that you think it belongs in.", "instructions_rating": "For each new object, say how likely you think it is to belong in the category that we name, from 0% to 100%.\n", "study_examples": "Study these examples. Continue when you are ready.", "question_choice": "To which category does this object belong?", "question_rating": "How likely is this object to be a {label_a}?", "in_category": "Yes", "not_in_category": "No", "submit": "Submit", "enter_key": "Enter", "count": "Object {number} of {n_tests}", "picture_position": "A box with a line {percent}% of the way from its left edge", "picture_height": "A box with a line {percent}% of its height", "debrief": "# What this study is about\n\nWe study how the number of examples that people see, and what they are told about where the examples came from, changes how far they extend a category to new objects. Different participants saw different numbers of examples. The categories were invented, and objects far from the examples had no right answer.\n"}}',1.79890914910224461549e+09);
INSERT INTO "study_versions" VALUES(2,'plankton',1,'45825ea4d636','c794a44612ca','{"task": "plankton", "language": "en", "demographics": true, "design": {"labels": ["A", "B"], "keys": ["f", "j"], "environment": [{"stimulus": "111", "p": 0.39, "p_a": 1.0}, {"stimulus": "100", "p": 0.11, "p_a": 0.0}, {"stimulus": "010", "p": 0.11, "p_a": 0.0}, {"stimulus": "001", "p": 0.11, "p_a": 0.0}, {"stimulus": "000", "p": 0.28, "p_a": 1.0}], "criterion": {"window": 8, "max_errors": 0, "last_appearances": 0}, "time_limit_minutes": 120.0, "max_trials": 3000, "faq_after": 3, "progress_from": 5, "progress_every": 100}, "conditions": [{"name": "deterministic", "quota": 30, "factors": {}}], "checks": [], "exclusions": {"earlier_participation": true, "criterion_missed": true}, "recruiting": {"related_studies": ["plankton-deterministic", "plankton-probabilistic"], "lapse_minutes": 20.0, "id_parameter": "id", "prolific": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}, "sona": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}, "connect": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}, "plain": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}}, "text": {"title": "A study of categories", "consent": "# Before you begin\n\nThis is a research study of how people learn categories. You will look at pictures and say which category you think they belong to. We know of no risks beyond those of everyday computer use.\n\nWe record your answers and their timing, the size of your browser window, and when you switch away from it. If your link holds a participant ID, we keep it apart from your answers and use it to pay you and to see who has taken part. We do not record your IP address. Answers may be published without that ID.\n\nTaking part is voluntary. You can stop at any time, and *Withdraw* at the foot of the page deletes your answers.\n\nBy agreeing, you confirm that you are at least 18 and wish to take part.\n", "agree": "I agree", "decline": "I do not agree", "continue": "Continue", "space_key": "Space", "checks": "# A few questions about the instructions", "checks_failed": "At least one answer was not right. Please read the instructions once more.", "answer_required": "Please choose an answer.", "demographics": "# About you\n\nEvery question is optional.\n", "age": "Age in years", "age_invalid": "Please give a whole number from 1 to 120, or leave this empty.", "gender": "Gender", "gender_woman": "Woman", "gender_man": "Man", "gender_other": "Non-binary or another gender", "gender_unsaid": "Prefer not to say", "comments": "Is there anything you would like to tell us?", "finish": "Finish", "completed": "# Thank you\n\nAll your answers are saved.\n", "no_consent": "# You have chosen not to take part\n\nThank you for considering it. You can close this page.\n", "screened_out": "# Thank you for your interest\n\nYou have taken part in a similar study before, so we cannot include you in this one.\n", "unsuitable_device": "# Thank you for your interest\n\nThis study needs a larger screen. You are welcome to open the link on another device.\n", "already_done": "# You have already taken part\n\nYour completion code is shown only in the browser in which you finished. If you have lost it, please contact the researcher.\n", "full": "# All places are taken for now\n\nOne may open again, so you are welcome to try later. If you accepted this study on a recruiting site, please return it there.\n", "paused": "# This study is paused\n\nPlease try again later. If you accepted this study on a recruiting site, please return it there.\n", "closed": "# This study has closed\n\nThank you for your interest. If you accepted it on a recruiting site, please return it there.\n", "bad_link": "# This link is incomplete\n\nYour participant ID was not filled in. Please open the study from the site that invited you, or tell the researcher.\n", "your_code": "Your code", "return": "Return to the site that invited you", "too_small": "# This window is too small\n\nThe study needs a window of at least {width} \u00d7 {height} pixels. Please enlarge it, or open the link on a computer with a larger screen.\n", "cannot_enlarge": "I cannot make it larger", "withdraw": "Withdraw", "withdraw_question": "## Withdraw from the study?\n\nThis ends the study for you and deletes your answers. It cannot be undone.\n", "withdraw_confirm": "Withdraw and delete my answers", "withdraw_cancel": "Stay in the study", "withdrawn": "# You have withdrawn\n\nYour answers are deleted. You can close this page.\n", "reconnecting": "Reconnecting\u2026 Your answers are safe. Please keep this page open.", "error": "Something went wrong. Your answers so far are saved; please reload the page.", "needs_javascript": "This study needs JavaScript. Please switch it on and reload the page.", "preview": "Preview: nothing here counts.", "preview_again": "Start again", "instructions": "# Instructions\n\nYou will learn to tell two species of plankton apart: species {label_1} and species {label_2}.\n\nYou see one specimen at a time. Choose its species with the **{key_1}** and **{key_2}** keys, or tap a button. We then show its true species, with a smile if you were right and a frown if not. At first you will have to guess.\n\n**Always choose the species that you think is more likely.** Go at your own pace. The task ends once you do that almost without fail, or after {minutes} minutes.\n", "familiarisation": "# Where to look\n\nSpecimens differ only in the body parts shown here. Each part comes in two forms.\n", "eye": "Eye", "claw": "Claw", "tail": "Tail", "eye_0": "An eye with one large pupil", "eye_1": "An eye with seven small dots", "claw_0": "A claw like a pincer", "claw_1": "A claw like a comb", "tail_0": "A tail like a fan", "tail_1": "A tail like a fork", "question": "Which species is this?", "species": "Species {label}", "feedback": "This is species {label}.", "right": "Right", "wrong": "Wrong", "faq": "# Frequently asked questions\n\n**What should I choose when I am unsure?**\nAlways the species that you think is more likely for this specimen.\n\n**Can the better choice still earn a frown?**\nIt can, if specimens that look the same sometimes belong to different species. Stay with the more likely one.\n\n**How long does this take?**\nPeople usually need 300 to 400 specimens. The task ends by itself.\n", "progress": "# Your progress\n\nAnswering as you did for the last {window} specimens, you can expect to be right about **{expected}%** of the time. The best possible strategy is right about **{optimal}%** of the time.\n\nOne body part is not enough to tell the species apart. More than one matters, and you need to learn all of them.\n", "debrief": "# What this study is about\n\nPeople often begin by treating each feature of an object as a separate clue to its category. These invented plankton were designed so that this fails: only the combination of features tells the species. We study how quickly people notice that and adapt. If you found the task hard, you are in good company.\n"}}',1.79890914916433620456e+09);
CREATE TABLE trials (
	session_id INTEGER NOT NULL, 
	trial INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	phase TEXT NOT NULL, 
	stimulus TEXT NOT NULL, 
	category TEXT, 
	choice TEXT, 
	rating DOUBLE, 
	details TEXT NOT NULL, 
	answer TEXT, 
	rt_ms DOUBLE, 
	previous_feedback_ms DOUBLE, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_trials PRIMARY KEY (session_id, trial), 
	CONSTRAINT fk_trials_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "trials" VALUES(1,1,3,'study','[0.41]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":41.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,2,3,'study','[0.23]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":23.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,3,3,'study','[0.33]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":33.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,4,3,'study','[0.29]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":29.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,5,3,'study','[0.27]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":27.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,6,3,'study','[0.43]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":43.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,7,3,'study','[0.37]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":37.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,8,3,'study','[0.25]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":25.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,9,3,'study','[0.31]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":31.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,10,3,'study','[0.21]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":21.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,11,3,'study','[0.39]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":39.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,12,3,'study','[0.35]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":35.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,13,3,'study','[0.77]','B',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":77.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,14,3,'study','[0.87]','B',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":87.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,15,3,'study','[0.85]','B',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":85.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,16,3,'study','[0.73]','B',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":73.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914913167119029e+09);
INSERT INTO "trials" VALUES(1,17,4,'test','[0.8]',NULL,'B',NULL,'{"dimension":"position","reversed":false,"drawn_value":80.0,"label_a":"Wuggam","stage":null}','{"response":"left"}',500.0,NULL,1.79890914913725495334e+09);
INSERT INTO "trials" VALUES(1,18,5,'test','[0.55]',NULL,'A',NULL,'{"dimension":"position","reversed":false,"drawn_value":55.0,"label_a":"Wuggam","stage":null}','{"response":"right"}',500.0,NULL,1.7989091491389658451e+09);
INSERT INTO "trials" VALUES(1,19,6,'test','[0.3]',NULL,'A',NULL,'{"dimension":"position","reversed":false,"drawn_value":30.0,"label_a":"Wuggam","stage":null}','{"response":"right"}',500.0,NULL,1.79890914914023685453e+09);
INSERT INTO "trials" VALUES(2,1,3,'study','[0.31]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":31.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914915885376931e+09);
INSERT INTO "trials" VALUES(2,2,3,'study','[0.21]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":21.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914915885376931e+09);
INSERT INTO "trials" VALUES(2,3,3,'study','[0.23]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":23.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914915885376931e+09);
INSERT INTO "trials" VALUES(2,4,3,'study','[0.43]','A',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":43.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914915885376931e+09);
INSERT INTO "trials" VALUES(2,5,3,'study','[0.87]','B',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":87.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914915885376931e+09);
INSERT INTO "trials" VALUES(2,6,3,'study','[0.85]','B',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":85.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914915885376931e+09);
INSERT INTO "trials" VALUES(2,7,3,'study','[0.73]','B',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":73.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914915885376931e+09);
INSERT INTO "trials" VALUES(2,8,3,'study','[0.77]','B',NULL,NULL,'{"dimension":"position","reversed":false,"drawn_value":77.0,"label_a":"Wuggam","stage":1}',NULL,NULL,NULL,1.79890914915885376931e+09);
INSERT INTO "trials" VALUES(2,9,4,'test','[0.8]',NULL,'B',NULL,'{"dimension":"position","reversed":false,"drawn_value":80.0,"label_a":"Wuggam","stage":null}','{"response":"left"}',500.0,NULL,1.79890914916019582746e+09);
INSERT INTO "trials" VALUES(3,1,2,'learn','[1,0,0]','B','B',NULL,'{"most_likely":"B","chose_most_likely":true,"correct":true,"eye":0,"claw":0,"tail":1,"feature_parts":"eye claw tail","label_a":"A"}','{"response":"right"}',500.0,NULL,1.79890914918199014667e+09);
INSERT INTO "trials" VALUES(3,2,3,'learn','[0,0,0]','A','A',NULL,'{"most_likely":"A","chose_most_likely":true,"correct":true,"eye":1,"claw":0,"tail":1,"feature_parts":"eye claw tail","label_a":"A"}','{"response":"left"}',500.0,30.0,1.79890914918475246426e+09);
CREATE TABLE turnaways (
	study TEXT NOT NULL, 
	token_hash TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_turnaways PRIMARY KEY (study, token_hash, reason)
);
CREATE INDEX ix_sessions_study_kind ON sessions (study, kind);
CREATE INDEX ix_events_session_id ON events (session_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sessions',3);
COMMIT;
