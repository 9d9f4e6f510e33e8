cuaudit_script_test(recordings.replay replay.py)
