/* fuzz.h: the libFuzzer targets. Each runs in a scratch folder that is emptied after each input. */
#pragma once
#include "commands/analyzer.h"

/* A link in that folder to a small sound trace. */
#define SOUND_TRACE "trace"

void fuzz_metadata(const uint8_t *data, size_t size);
void fuzz_streams(const uint8_t *data, size_t size);
void fuzz_snapshots(const uint8_t *data, size_t size);
void fuzz_specs(const uint8_t *data, size_t size);
void fuzz_expressions(const uint8_t *data, size_t size);
void fuzz_scripts(const uint8_t *data, size_t size);

/* Changes a few bytes of a trace in place, since a shift garbles all that follows. */
void mutate_streams(uint8_t *data, size_t size, GRand *random);

/* Returns an analyzer that will load `path` on one thread, with the direct reader. */
Analyzer *analyzer_of(const char *path);

/* Runs one command, and aborts if it fails with no message or succeeds with one. */
bool run_command(Analyzer *analyzer, const char *name, ...) G_GNUC_NULL_TERMINATED;

void write_file(const char *path, const void *data, size_t size);

/* libFuzzer's side. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
