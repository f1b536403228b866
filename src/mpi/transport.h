/* transport.h: messages between ranks, over MPI. A rank that waits sleeps. MPI's own errors end the
 * whole job. */
#pragma once
#include "experiment/cluster.h"

/* Starts MPI. Sets `neighbours` to the number of ranks on this node, this one included. */
Transport transport_start(int *argc, char ***argv, unsigned *neighbours);
void transport_stop(void);
