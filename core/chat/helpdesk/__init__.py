"""A helpdesk says only what it was taught, and fetches a teacher when it does not know.

`askers.py` says who is an asker, `asking.py` what they get, `inbox.py` keeps what waits and brings answers back,
`handling.py` is the teachers' /inbox, and `notices.py` tells them that something waits.
"""
