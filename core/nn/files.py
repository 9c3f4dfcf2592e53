"""The names of the files that store a network. Does not import PyTorch."""

from eventnest.core.formats import schema_conf

CONFIG_FILE = "config.json"
TOKENIZER_FILE = "tokenizer.json"
WEIGHTS_FILE = "weights.safetensors"
NETWORK_FILES = (schema_conf.FILE_NAME, CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE)
