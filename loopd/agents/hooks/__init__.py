"""What the clients' hooks share.

A hook runs after every tool call, so these modules import late whatever a call that went well can
do without. Even `pathlib` and `typing` each cost a third of starting Python.
"""
