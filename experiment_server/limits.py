"""The server's stated limits, each well above real use. docs/limits.md lists them."""

REQUEST_BYTES = 64 * 1024
STUDY_FILE_BYTES = 1024 * 1024
CONDITIONS = 100
TRIALS_A_SESSION = 10_000
SCREENS_A_SESSION = 3 * TRIALS_A_SESSION
EVENTS_A_REQUEST = 50
IDLE_SESSIONS_AN_ADDRESS = 5_000  # in one study, under way and without a trial
TURNAWAYS_A_REASON = 10_000  # recorded for one study
RECRUITER_ID_LENGTH = 200
FREE_TEXT_LENGTH = 2_000
UPLOAD_BYTES = 10 * 1024 * 1024  # to the dashboard
OPEN_REQUESTS = 4_096  # in each server process
DOWNLOAD_SECONDS = 600
LOGIN_ATTEMPTS = 10
LOGIN_ATTEMPT_MINUTES = 10

# Per client address, as (burst, refill a second). A whole classroom may share one address.
ENTRY_RATE = (5_000, 50.0)
RESPONSE_RATE = (20_000, 5_000.0)
