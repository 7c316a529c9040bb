#!/bin/sh
exec flink-launcher entrypoint "$@"
