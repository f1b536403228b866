/* bounds.h: the stated limits on input, each well above real use. The manual lists them. */
#pragma once

enum {
    MAX_STACK_DEPTH = 16384,
    MAX_NAME_BYTES = 1 << 20,
    MAX_EVENT_BYTES = 1 << 28,
    MAX_METADATA_BYTES = 1 << 26,
    MAX_METADATA_NESTING = 32,
    MAX_EVENT_CLASS_ID = 1 << 20,
    MAX_LINE_BYTES = 1 << 20,
    MAX_SCRIPT_NESTING = 32,
    MAX_EXPRESSION_NESTING = 200,
    MAX_GROUPING_KEYS = 16,
    MAX_TREE_NODES = 1 << 23,
    MAX_SERIES_POINTS = 1 << 24,
    MAX_SNAPSHOT_BYTES = (1U << 31) - 1,
    MAX_DEVICES = 1024,
    MAX_TILES = 64,
    MAX_JOBS = 1024,
};
