"""Honest model files of every kind, and the means to alter them."""

import json

import msgspec


def plain(record):
    return json.loads(msgspec.json.encode(record))
