-- A database as release 0.1.0 wrote it, with simulated answers. Never edit or regenerate it.
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.audit (
    id integer NOT NULL,
    study text NOT NULL,
    session_id integer,
    action text NOT NULL,
    detail text NOT NULL,
    at double precision NOT NULL
);
CREATE SEQUENCE public.audit_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;
CREATE TABLE public.earlier_participants (
    study text NOT NULL,
    recruiter_id text NOT NULL
);
CREATE TABLE public.events (
    id integer NOT NULL,
    session_id integer NOT NULL,
    step integer NOT NULL,
    kind text NOT NULL,
    detail json NOT NULL,
    at double precision NOT NULL
);
CREATE SEQUENCE public.events_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;
CREATE TABLE public.identities (
    session_id integer NOT NULL,
    study text NOT NULL,
    recruiter text NOT NULL,
    recruiter_id text NOT NULL,
    lower_id text NOT NULL,
    link_values json NOT NULL
);
CREATE TABLE public.login_attempts (
    id integer NOT NULL,
    browser text NOT NULL,
    at double precision NOT NULL
);
CREATE SEQUENCE public.login_attempts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.login_attempts_id_seq OWNED BY public.login_attempts.id;
CREATE TABLE public.logins (
    token_hash text NOT NULL,
    expires_at double precision NOT NULL
);
CREATE TABLE public.payments (
    session_id integer NOT NULL,
    round integer NOT NULL,
    bonus_cents integer NOT NULL
);
CREATE TABLE public.sessions (
    id integer NOT NULL,
    token_hash text NOT NULL,
    study text NOT NULL,
    version_id integer NOT NULL,
    kind text NOT NULL,
    recruiter text NOT NULL,
    condition text NOT NULL,
    seed bigint NOT NULL,
    status text NOT NULL,
    step integer NOT NULL,
    screen text NOT NULL,
    state json NOT NULL,
    n_trials integer NOT NULL,
    last_feedback_ms double precision,
    started_at double precision NOT NULL,
    last_seen_at double precision NOT NULL,
    finished_at double precision,
    ended_by text,
    verdicts json,
    passed boolean NOT NULL,
    override boolean,
    override_reason text,
    demographics json,
    simulator json,
    code text NOT NULL,
    paid_at double precision
);
CREATE SEQUENCE public.sessions_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sessions_id_seq OWNED BY public.sessions.id;
CREATE TABLE public.settings (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.studies (
    name text NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.study_versions (
    id integer NOT NULL,
    study text NOT NULL,
    number integer NOT NULL,
    digest text NOT NULL,
    design text NOT NULL,
    definition text NOT NULL,
    created_at double precision NOT NULL
);
CREATE SEQUENCE public.study_versions_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.study_versions_id_seq OWNED BY public.study_versions.id;
CREATE TABLE public.trials (
    session_id integer NOT NULL,
    trial integer NOT NULL,
    step integer NOT NULL,
    phase text NOT NULL,
    stimulus text NOT NULL,
    category text,
    choice text,
    rating double precision,
    details text NOT NULL,
    answer text,
    rt_ms double precision,
    previous_feedback_ms double precision,
    at double precision NOT NULL
);
CREATE TABLE public.turnaways (
    study text NOT NULL,
    token_hash text NOT NULL,
    reason text NOT NULL,
    at double precision NOT NULL
);
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.login_attempts ALTER COLUMN id SET DEFAULT nextval('public.login_attempts_id_seq'::regclass);
ALTER TABLE ONLY public.sessions ALTER COLUMN id SET DEFAULT nextval('public.sessions_id_seq'::regclass);
ALTER TABLE ONLY public.study_versions ALTER COLUMN id SET DEFAULT nextval('public.study_versions_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.audit VALUES (1, 'short', NULL, 'payment started', 'round 1: 1 to approve, bonuses of 1.25 in all', 1799065542.8442073);
INSERT INTO public.audit VALUES (2, 'short', NULL, 'marked as paid', 'round 1: 1 paid', 1799065542.8609412);
INSERT INTO public.audit VALUES (3, 'short', 2, 'marked as paid', '', 1799065542.8868432);
INSERT INTO public.audit VALUES (4, 'short', NULL, 'payment started', 'round 2: 2 to approve, bonuses of 18.00 in all', 1799065542.9543092);
INSERT INTO public.audit VALUES (5, 'short', NULL, 'payment cancelled', 'round 2: 2 wait again', 1799065542.9605012);
INSERT INTO public.audit VALUES (6, 'short', NULL, 'payment started', 'round 2: 2 to approve, bonuses of 1.00 in all', 1799065542.9672136);
INSERT INTO public.audit VALUES (7, 'short', NULL, 'erased', 'p00006', 1799065542.9926448);
INSERT INTO public.audit VALUES (8, 'short', 3, 'excluded by hand', 'A reason', 1799065543.0045474);
INSERT INTO public.audit VALUES (9, 'short', NULL, 'earlier participants imported', 'IDs: 1, of which 1 new', 1799065543.5041616);
INSERT INTO public.earlier_participants VALUES ('short', 'listed');
INSERT INTO public.events VALUES (1, 1, 0, 'screen', '{"screen":"instructions","rt_ms":500.0,"answer":{}}', 1799065542.8184483);
INSERT INTO public.events VALUES (2, 1, 1, 'screen', '{"screen":"checks","rt_ms":500.0,"answer":{"q1":"2","q2":"1","q3":"3"},"passed":true}', 1799065542.8214962);
INSERT INTO public.events VALUES (3, 1, 2, 'screen', '{"screen":"examples","rt_ms":500.0,"answer":{}}', 1799065542.8233962);
INSERT INTO public.events VALUES (4, 1, 6, 'screen', '{"screen":"demographics","rt_ms":500.0}', 1799065542.8360524);
INSERT INTO public.events VALUES (5, 1, 7, 'screen', '{"screen":"debrief","rt_ms":500.0,"answer":{}}', 1799065542.8384652);
INSERT INTO public.events VALUES (6, 2, 0, 'screen', '{"screen":"instructions","rt_ms":500.0,"answer":{}}', 1799065542.8701248);
INSERT INTO public.events VALUES (7, 2, 1, 'screen', '{"screen":"checks","rt_ms":500.0,"answer":{"q1":"2","q2":"1","q3":"3"},"passed":true}', 1799065542.8723178);
INSERT INTO public.events VALUES (8, 2, 2, 'screen', '{"screen":"examples","rt_ms":500.0,"answer":{}}', 1799065542.8741431);
INSERT INTO public.events VALUES (9, 2, 6, 'screen', '{"screen":"demographics","rt_ms":500.0}', 1799065542.8820577);
INSERT INTO public.events VALUES (10, 2, 7, 'screen', '{"screen":"debrief","rt_ms":500.0,"answer":{}}', 1799065542.8837428);
INSERT INTO public.events VALUES (11, 3, 0, 'screen', '{"screen":"instructions","rt_ms":500.0,"answer":{}}', 1799065542.917109);
INSERT INTO public.events VALUES (12, 3, 1, 'screen', '{"screen":"checks","rt_ms":500.0,"answer":{"q1":"2","q2":"1","q3":"3"},"passed":true}', 1799065542.9189045);
INSERT INTO public.events VALUES (13, 3, 2, 'screen', '{"screen":"examples","rt_ms":500.0,"answer":{}}', 1799065542.9207323);
INSERT INTO public.events VALUES (14, 3, 6, 'screen', '{"screen":"demographics","rt_ms":500.0}', 1799065542.9289198);
INSERT INTO public.events VALUES (15, 3, 7, 'screen', '{"screen":"debrief","rt_ms":500.0,"answer":{}}', 1799065542.930688);
INSERT INTO public.events VALUES (16, 4, 0, 'screen', '{"screen":"instructions","rt_ms":500.0,"answer":{}}', 1799065542.9365747);
INSERT INTO public.events VALUES (17, 4, 1, 'screen', '{"screen":"checks","rt_ms":500.0,"answer":{"q1":"2","q2":"1","q3":"3"},"passed":true}', 1799065542.9382827);
INSERT INTO public.events VALUES (18, 4, 2, 'screen', '{"screen":"examples","rt_ms":500.0,"answer":{}}', 1799065542.9397893);
INSERT INTO public.events VALUES (19, 4, 6, 'screen', '{"screen":"demographics","rt_ms":500.0}', 1799065542.9480164);
INSERT INTO public.events VALUES (20, 4, 7, 'screen', '{"screen":"debrief","rt_ms":500.0,"answer":{}}', 1799065542.9497144);
INSERT INTO public.events VALUES (21, 5, 0, 'screen', '{"screen":"instructions","rt_ms":500.0,"answer":{}}', 1799065542.9757843);
INSERT INTO public.events VALUES (22, 5, 1, 'screen', '{"screen":"checks","rt_ms":500.0,"answer":{"q1":"2","q2":"1","q3":"3"},"passed":true}', 1799065542.9775681);
INSERT INTO public.events VALUES (23, 5, 2, 'screen', '{"screen":"examples","rt_ms":500.0,"answer":{}}', 1799065542.9791212);
INSERT INTO public.events VALUES (24, 5, 3, 'resumed', '{"gap_s":0.0,"new_browser":true}', 1799065542.9817982);
INSERT INTO public.identities VALUES (1, 'short', 'prolific', 'paid', 'paid', '{"STUDY_ID":"s1","SESSION_ID":"sub-paid"}');
INSERT INTO public.identities VALUES (2, 'short', 'prolific', 'by-hand', 'by-hand', '{"STUDY_ID":"s1","SESSION_ID":"sub-by-hand"}');
INSERT INTO public.identities VALUES (3, 'short', 'prolific', 'due-1', 'due-1', '{"STUDY_ID":"s1","SESSION_ID":"sub-due-1"}');
INSERT INTO public.identities VALUES (4, 'short', 'prolific', 'due-2', 'due-2', '{"STUDY_ID":"s2","SESSION_ID":"sub-due-2"}');
INSERT INTO public.identities VALUES (5, 'short', 'prolific', 'moved', 'moved', '{"STUDY_ID":"s1","SESSION_ID":"sub-moved"}');
INSERT INTO public.logins VALUES ('65d6dbda6afd12dd6d60ccefa6b7f9993396c4a0037ace2cbcca70000bfee01e', 1799065483.6503544);
INSERT INTO public.payments VALUES (1, 1, 125);
INSERT INTO public.payments VALUES (3, 2, 50);
INSERT INTO public.payments VALUES (4, 2, 50);
INSERT INTO public.sessions VALUES (1, 'cab7a43edf141cd959ce9a3285ef7f7597e5faa81be8fd4d20c45a1b7511be9e', 'short', 1, 'real', 'prolific', 'only', 266999530113746, 'finished', 8, 'done', '{"stage":"done"}', 11, NULL, 1799065542.8119874, 1799065542.8384652, 1799065542.8316667, 'completed', '[{"rule":"accuracy","excludes":false,"value":1.0,"threshold":0.8}]', true, NULL, NULL, '{"age":null,"gender":null,"comments":"simulated 🦐"}', NULL, 'J6FNTJFE', 1799065542.860016);
INSERT INTO public.sessions VALUES (4, '9d47be826b2292764fa75b9ba73613dd274ad7673e5d801b480e5ae71aaa7397', 'short', 1, 'real', 'prolific', 'only', 175579851660726, 'finished', 8, 'done', '{"stage":"done"}', 11, NULL, 1799065542.9332132, 1799065542.9497144, 1799065542.9442544, 'completed', '[{"rule":"accuracy","excludes":false,"value":1.0,"threshold":0.8}]', true, NULL, NULL, '{"age":null,"gender":null,"comments":null}', NULL, 'ANCRANFF', NULL);
INSERT INTO public.sessions VALUES (2, 'e9f377eea7f501d8b0ef2c9f8d39fc5826fb7759ce1f5cc1b5bcb3ba8883994b', 'short', 1, 'real', 'prolific', 'only', 252719066518700, 'finished', 8, 'done', '{"stage":"done"}', 11, NULL, 1799065542.866408, 1799065542.8837428, 1799065542.8788059, 'completed', '[{"rule":"accuracy","excludes":false,"value":1.0,"threshold":0.8}]', true, NULL, NULL, '{"age":null,"gender":null,"comments":null}', NULL, 'E4HH36RA', 1799065542.886274);
INSERT INTO public.sessions VALUES (5, 'fbbbb6de2aa74c3c9570d2d8db1de31eadb66113c96034a7adb21243754d7683', 'short', 1, 'real', 'prolific', 'only', 146782772108473, 'active', 4, 'test', '{"stage":"task","task":{"position":2}}', 9, NULL, 1799065542.9725175, 1799065542.9840562, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'WCWKRX7A', NULL);
INSERT INTO public.sessions VALUES (3, 'bdc14f2b534e33c42d9a4498a80ee6e531236b60fd17ff8137bdc5800a394966', 'short', 1, 'real', 'prolific', 'only', 281288843527115, 'finished', 8, 'done', '{"stage":"done"}', 11, NULL, 1799065542.913274, 1799065542.930688, 1799065542.9257762, 'completed', '[{"rule":"accuracy","excludes":false,"value":1.0,"threshold":0.8}]', true, false, 'A reason', '{"age":null,"gender":null,"comments":null}', NULL, '9ADHJYJC', NULL);
INSERT INTO public.settings VALUES ('password_hash', 'pbkdf2:sha256:1$V8Ak2KqTjBRM6few$59b367aaf57a059b848c92b2defbadf0a431ff34e89bf173a2f8edf2aee27076');
INSERT INTO public.settings VALUES ('preview', 'tchDVpRsdONQFvvc5u8VKuCihceO6UgKPCcBkoH_2aE');
INSERT INTO public.studies VALUES ('short', 'open');
INSERT INTO public.study_versions VALUES (1, 'short', 1, '1d0f64e13d2b', '64ca9a7ab36a', '{"task": "lines", "language": "en", "demographics": true, "design": {"labels": ["Blicket", "Wuggam"], "keys": ["f", "j"], "dimensions": ["position"], "reverse": false, "scale_to_window": true, "examples_a": [21.0, 23.0, 25.0, 27.0, 29.0, 31.0, 33.0, 35.0, 37.0, 39.0, 41.0, 43.0], "examples_b": [73.0, 77.0, 85.0, 87.0], "test_values": [30.0, 55.0, 80.0]}, "conditions": [{"name": "only", "quota": 100, "factors": {}, "response_type": "choice", "repeats": 1, "n_examples": 4, "examples_a": null, "n_shown_first": null, "story": "", "reveal": "", "reminder": ""}], "checks": [{"question": "From how many categories will you see examples?", "options": ["One", "Two", "Three"], "correct": 2}, {"question": "What happens to the examples while you judge new objects?", "options": ["They stay on the screen", "They disappear", "They are replaced by others"], "correct": 1}, {"question": "What will you do with each new object?", "options": ["Draw it from memory", "Say how much I like it", "Judge whether it belongs in a category"], "correct": 3}], "exclusions": {"earlier_participation": true, "accuracy": 0.8}, "recruiting": {"related_studies": ["lines-categorization", "lines-generalization", "lines-sampling"], "lapse_minutes": 10.0, "id_parameter": "id", "prolific": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}, "sona": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}, "connect": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}, "plain": {"completed": "", "no_consent": "", "screened_out": "", "unsuitable_device": ""}}, "text": {"title": "A study of categories", "consent": "# Before you begin\n\nThis is a research study of how people learn categories. You will look at pictures and say which category you think they belong to. We know of no risks beyond those of everyday computer use.\n\nWe record your answers and their timing, the size of your browser window, and when you switch away from it. If your link holds a participant ID, we keep it apart from your answers and use it to pay you and to see who has taken part. We do not record your IP address. Answers may be published without that ID.\n\nTaking part is voluntary. You can stop at any time, and *Withdraw* at the foot of the page deletes your answers.\n\nBy agreeing, you confirm that you are at least 18 and wish to take part.\n", "agree": "I agree", "decline": "I do not agree", "continue": "Continue", "space_key": "Space", "checks": "# A few questions about the instructions", "checks_failed": "At least one answer was not right. Please read the instructions once more.", "answer_required": "Please choose an answer.", "demographics": "# About you\n\nEvery question is optional.\n", "age": "Age in years", "age_invalid": "Please give a whole number from 1 to 120, or leave this empty.", "gender": "Gender", "gender_woman": "Woman", "gender_man": "Man", "gender_other": "Non-binary or another gender", "gender_unsaid": "Prefer not to say", "comments": "Is there anything you would like to tell us?", "finish": "Finish", "completed": "# Thank you\n\nAll your answers are saved.\n", "no_consent": "# You have chosen not to take part\n\nThank you for considering it. You can close this page.\n", "screened_out": "# Thank you for your interest\n\nYou have taken part in a similar study before, so we cannot include you in this one.\n", "unsuitable_device": "# Thank you for your interest\n\nThis study needs a larger screen. You are welcome to open the link on another device.\n", "already_done": "# You have already taken part\n\nYour completion code is shown only in the browser in which you finished. If you have lost it, please contact the researcher.\n", "full": "# All places are taken for now\n\nOne may open again, so you are welcome to try later. If you accepted this study on a recruiting site, please return it there.\n", "paused": "# This study is paused\n\nPlease try again later. If you accepted this study on a recruiting site, please return it there.\n", "closed": "# This study has closed\n\nThank you for your interest. If you accepted it on a recruiting site, please return it there.\n", "bad_link": "# This link is incomplete\n\nYour participant ID was not filled in. Please open the study from the site that invited you, or tell the researcher.\n", "your_code": "Your code", "return": "Return to the site that invited you", "too_small": "# This window is too small\n\nThe study needs a window of at least {width} \u00d7 {height} pixels. Please enlarge it, or open the link on a computer with a larger screen.\n", "cannot_enlarge": "I cannot make it larger", "withdraw": "Withdraw", "withdraw_question": "## Withdraw from the study?\n\nThis ends the study for you and deletes your answers. It cannot be undone.\n", "withdraw_confirm": "Withdraw and delete my answers", "withdraw_cancel": "Stay in the study", "withdrawn": "# You have withdrawn\n\nYour answers are deleted. You can close this page.\n", "reconnecting": "Reconnecting\u2026 Your answers are safe. Please keep this page open.", "error": "Something went wrong. Your answers so far are saved; please reload the page.", "needs_javascript": "This study needs JavaScript. Please switch it on and reload the page.", "preview": "Preview: nothing here counts.", "preview_again": "Start again", "instructions": "# Instructions\n\nWe want to see how well you can tell apart two categories of objects that look alike. Each object is a box with a black line in it.\n\nFirst you will see a few examples of each category. Take the time to study them, then continue. After that you will judge new objects, one at a time. The examples stay on the screen throughout, so you do not need to remember them.\n", "instructions_choice": "For each new object, choose the category that you think it belongs in.", "instructions_rating": "For each new object, say how likely you think it is to belong in the category that we name, from 0% to 100%.\n", "study_examples": "Study these examples. Continue when you are ready.", "question_choice": "To which category does this object belong?", "question_rating": "How likely is this object to be a {label_a}?", "in_category": "Yes", "not_in_category": "No", "submit": "Submit", "enter_key": "Enter", "count": "Object {number} of {n_tests}", "picture_position": "A box with a line {percent}% of the way from its left edge", "picture_height": "A box with a line {percent}% of its height", "debrief": "# What this study is about\n\nWe study how the number of examples that people see, and what they are told about where the examples came from, changes how far they extend a category to new objects. Different participants saw different numbers of examples. The categories were invented, and objects far from the examples had no right answer.\n"}}', 1799065542.8083127);
INSERT INTO public.trials VALUES (1, 1, 2, 'study', '[0.43]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":43.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8233962);
INSERT INTO public.trials VALUES (1, 2, 2, 'study', '[0.37]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":37.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8233962);
INSERT INTO public.trials VALUES (1, 3, 2, 'study', '[0.21]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":21.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8233962);
INSERT INTO public.trials VALUES (1, 4, 2, 'study', '[0.23]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":23.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8233962);
INSERT INTO public.trials VALUES (1, 5, 2, 'study', '[0.73]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":73.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8233962);
INSERT INTO public.trials VALUES (1, 6, 2, 'study', '[0.87]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":87.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8233962);
INSERT INTO public.trials VALUES (1, 7, 2, 'study', '[0.85]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":85.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8233962);
INSERT INTO public.trials VALUES (1, 8, 2, 'study', '[0.77]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":77.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8233962);
INSERT INTO public.trials VALUES (1, 9, 3, 'test', '[0.3]', NULL, 'A', NULL, '{"dimension":"position","reversed":false,"drawn_value":30.0,"label_a":"Blicket","stage":null}', '{"response":"left"}', 500, NULL, 1799065542.8262224);
INSERT INTO public.trials VALUES (1, 10, 4, 'test', '[0.55]', NULL, 'A', NULL, '{"dimension":"position","reversed":false,"drawn_value":55.0,"label_a":"Blicket","stage":null}', '{"response":"left"}', 500, NULL, 1799065542.8300724);
INSERT INTO public.trials VALUES (1, 11, 5, 'test', '[0.8]', NULL, 'B', NULL, '{"dimension":"position","reversed":false,"drawn_value":80.0,"label_a":"Blicket","stage":null}', '{"response":"right"}', 500, NULL, 1799065542.8316667);
INSERT INTO public.trials VALUES (2, 1, 2, 'study', '[0.33]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":33.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8741431);
INSERT INTO public.trials VALUES (2, 2, 2, 'study', '[0.31]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":31.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8741431);
INSERT INTO public.trials VALUES (2, 3, 2, 'study', '[0.21]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":21.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8741431);
INSERT INTO public.trials VALUES (2, 4, 2, 'study', '[0.43]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":43.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8741431);
INSERT INTO public.trials VALUES (2, 5, 2, 'study', '[0.87]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":87.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8741431);
INSERT INTO public.trials VALUES (2, 6, 2, 'study', '[0.77]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":77.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8741431);
INSERT INTO public.trials VALUES (2, 7, 2, 'study', '[0.73]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":73.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8741431);
INSERT INTO public.trials VALUES (2, 8, 2, 'study', '[0.85]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":85.0,"label_a":"Blicket","stage":1}', NULL, NULL, NULL, 1799065542.8741431);
INSERT INTO public.trials VALUES (2, 9, 3, 'test', '[0.55]', NULL, 'A', NULL, '{"dimension":"position","reversed":false,"drawn_value":55.0,"label_a":"Blicket","stage":null}', '{"response":"left"}', 500, NULL, 1799065542.8760746);
INSERT INTO public.trials VALUES (2, 10, 4, 'test', '[0.8]', NULL, 'B', NULL, '{"dimension":"position","reversed":false,"drawn_value":80.0,"label_a":"Blicket","stage":null}', '{"response":"right"}', 500, NULL, 1799065542.8775077);
INSERT INTO public.trials VALUES (2, 11, 5, 'test', '[0.3]', NULL, 'A', NULL, '{"dimension":"position","reversed":false,"drawn_value":30.0,"label_a":"Blicket","stage":null}', '{"response":"left"}', 500, NULL, 1799065542.8788059);
INSERT INTO public.trials VALUES (3, 1, 2, 'study', '[0.43]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":43.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9207323);
INSERT INTO public.trials VALUES (3, 2, 2, 'study', '[0.29]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":29.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9207323);
INSERT INTO public.trials VALUES (3, 3, 2, 'study', '[0.33]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":33.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9207323);
INSERT INTO public.trials VALUES (3, 4, 2, 'study', '[0.21]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":21.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9207323);
INSERT INTO public.trials VALUES (3, 5, 2, 'study', '[0.87]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":87.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9207323);
INSERT INTO public.trials VALUES (3, 6, 2, 'study', '[0.77]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":77.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9207323);
INSERT INTO public.trials VALUES (3, 7, 2, 'study', '[0.85]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":85.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9207323);
INSERT INTO public.trials VALUES (3, 8, 2, 'study', '[0.73]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":73.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9207323);
INSERT INTO public.trials VALUES (3, 9, 3, 'test', '[0.8]', NULL, 'B', NULL, '{"dimension":"position","reversed":false,"drawn_value":80.0,"label_a":"Wuggam","stage":null}', '{"response":"left"}', 500, NULL, 1799065542.9228978);
INSERT INTO public.trials VALUES (3, 10, 4, 'test', '[0.3]', NULL, 'A', NULL, '{"dimension":"position","reversed":false,"drawn_value":30.0,"label_a":"Wuggam","stage":null}', '{"response":"right"}', 500, NULL, 1799065542.9243455);
INSERT INTO public.trials VALUES (3, 11, 5, 'test', '[0.55]', NULL, 'A', NULL, '{"dimension":"position","reversed":false,"drawn_value":55.0,"label_a":"Wuggam","stage":null}', '{"response":"right"}', 500, NULL, 1799065542.9257762);
INSERT INTO public.trials VALUES (4, 1, 2, 'study', '[0.27]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":27.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9397893);
INSERT INTO public.trials VALUES (4, 2, 2, 'study', '[0.43]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":43.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9397893);
INSERT INTO public.trials VALUES (4, 3, 2, 'study', '[0.39]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":39.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9397893);
INSERT INTO public.trials VALUES (4, 4, 2, 'study', '[0.21]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":21.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9397893);
INSERT INTO public.trials VALUES (4, 5, 2, 'study', '[0.87]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":87.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9397893);
INSERT INTO public.trials VALUES (4, 6, 2, 'study', '[0.77]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":77.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9397893);
INSERT INTO public.trials VALUES (4, 7, 2, 'study', '[0.73]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":73.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9397893);
INSERT INTO public.trials VALUES (4, 8, 2, 'study', '[0.85]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":85.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9397893);
INSERT INTO public.trials VALUES (4, 9, 3, 'test', '[0.8]', NULL, 'B', NULL, '{"dimension":"position","reversed":false,"drawn_value":80.0,"label_a":"Wuggam","stage":null}', '{"response":"left"}', 500, NULL, 1799065542.9417527);
INSERT INTO public.trials VALUES (4, 10, 4, 'test', '[0.55]', NULL, 'A', NULL, '{"dimension":"position","reversed":false,"drawn_value":55.0,"label_a":"Wuggam","stage":null}', '{"response":"right"}', 500, NULL, 1799065542.9430013);
INSERT INTO public.trials VALUES (4, 11, 5, 'test', '[0.3]', NULL, 'A', NULL, '{"dimension":"position","reversed":false,"drawn_value":30.0,"label_a":"Wuggam","stage":null}', '{"response":"right"}', 500, NULL, 1799065542.9442544);
INSERT INTO public.trials VALUES (5, 1, 2, 'study', '[0.43]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":43.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9791212);
INSERT INTO public.trials VALUES (5, 2, 2, 'study', '[0.21]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":21.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9791212);
INSERT INTO public.trials VALUES (5, 3, 2, 'study', '[0.25]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":25.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9791212);
INSERT INTO public.trials VALUES (5, 4, 2, 'study', '[0.29]', 'A', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":29.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9791212);
INSERT INTO public.trials VALUES (5, 5, 2, 'study', '[0.73]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":73.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9791212);
INSERT INTO public.trials VALUES (5, 6, 2, 'study', '[0.77]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":77.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9791212);
INSERT INTO public.trials VALUES (5, 7, 2, 'study', '[0.87]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":87.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9791212);
INSERT INTO public.trials VALUES (5, 8, 2, 'study', '[0.85]', 'B', NULL, NULL, '{"dimension":"position","reversed":false,"drawn_value":85.0,"label_a":"Wuggam","stage":1}', NULL, NULL, NULL, 1799065542.9791212);
INSERT INTO public.trials VALUES (5, 9, 3, 'test', '[0.8]', NULL, 'B', NULL, '{"dimension":"position","reversed":false,"drawn_value":80.0,"label_a":"Wuggam","stage":null}', '{"response":"left"}', 500, NULL, 1799065542.9840562);
INSERT INTO public.turnaways VALUES ('short', '0ffb2356a787110ca9269c50ebf6852ec2d8c25c0b0cabc59c9cddc5c64ac679', 'no_consent', 1799065543.6484172);
SELECT pg_catalog.setval('public.audit_id_seq', 9, true);
SELECT pg_catalog.setval('public.events_id_seq', 24, true);
SELECT pg_catalog.setval('public.login_attempts_id_seq', 1, true);
SELECT pg_catalog.setval('public.sessions_id_seq', 6, true);
SELECT pg_catalog.setval('public.study_versions_id_seq', 1, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT pk_audit PRIMARY KEY (id);
ALTER TABLE ONLY public.earlier_participants
    ADD CONSTRAINT pk_earlier_participants PRIMARY KEY (study, recruiter_id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT pk_events PRIMARY KEY (id);
ALTER TABLE ONLY public.identities
    ADD CONSTRAINT pk_identities PRIMARY KEY (session_id);
ALTER TABLE ONLY public.login_attempts
    ADD CONSTRAINT pk_login_attempts PRIMARY KEY (id);
ALTER TABLE ONLY public.logins
    ADD CONSTRAINT pk_logins PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.payments
    ADD CONSTRAINT pk_payments PRIMARY KEY (session_id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT pk_sessions PRIMARY KEY (id);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT pk_settings PRIMARY KEY (name);
ALTER TABLE ONLY public.studies
    ADD CONSTRAINT pk_studies PRIMARY KEY (name);
ALTER TABLE ONLY public.study_versions
    ADD CONSTRAINT pk_study_versions PRIMARY KEY (id);
ALTER TABLE ONLY public.trials
    ADD CONSTRAINT pk_trials PRIMARY KEY (session_id, trial);
ALTER TABLE ONLY public.turnaways
    ADD CONSTRAINT pk_turnaways PRIMARY KEY (study, token_hash, reason);
ALTER TABLE ONLY public.identities
    ADD CONSTRAINT uq_identities_lower_id_recruiter_study UNIQUE (lower_id, recruiter, study);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT uq_sessions_token_hash UNIQUE (token_hash);
ALTER TABLE ONLY public.study_versions
    ADD CONSTRAINT uq_study_versions_study_digest UNIQUE (study, digest);
CREATE INDEX ix_events_session_id ON public.events USING btree (session_id);
CREATE INDEX ix_sessions_study_kind ON public.sessions USING btree (study, kind);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT fk_audit_session_id FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.events
    ADD CONSTRAINT fk_events_session_id FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.identities
    ADD CONSTRAINT fk_identities_session_id FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.payments
    ADD CONSTRAINT fk_payments_session_id FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT fk_sessions_study FOREIGN KEY (study) REFERENCES public.studies(name);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT fk_sessions_version_id FOREIGN KEY (version_id) REFERENCES public.study_versions(id);
ALTER TABLE ONLY public.study_versions
    ADD CONSTRAINT fk_study_versions_study FOREIGN KEY (study) REFERENCES public.studies(name);
ALTER TABLE ONLY public.trials
    ADD CONSTRAINT fk_trials_session_id FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
