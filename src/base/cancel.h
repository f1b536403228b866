/* cancel.h: Ctrl-C stops the running command; other fatal signals remove temporary files. */
#pragma once
#include "base/common.h"

/* Installs the handlers, ignores SIGPIPE, and makes running out of memory an orderly exit. */
void cancel_install(void);

bool cancel_requested(void);
void cancel_reset(void);

/* Returns false, with ERROR_CANCELLED, once Ctrl-C was pressed. Long loops call it. */
bool cancel_check(GError **error);

/* A temporary file, link or folder is removed if the process is killed while it is registered.
 * Register a folder before its entries. temporary_forget() keeps the file. */
void temporary_register(const char *path);
void temporary_forget(const char *path);
void temporary_remove(const char *path);

/* The same for what is appended to a file of `size` bytes: the file is cut back to those. */
void temporary_register_tail(const char *path, int64_t size);
