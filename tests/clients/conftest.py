import os

# Only `make test-clients` has the clients, and cuts them off from the network.
collect_ignore_glob = [] if "LOOPD_CLIENTS" in os.environ else ["*"]
