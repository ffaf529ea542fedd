import sys

import yaml

with open(sys.argv[1]) as file:
    yaml.safe_load(file)
