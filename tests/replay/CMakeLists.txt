cuaudit_script_test(recordings.replay replay.py)
cuaudit_script_test(recordings.second_fault second_fault.py)
