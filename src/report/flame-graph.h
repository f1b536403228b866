/* flame-graph.h: a table from flame_table_add() as SVG. It is whole without its script, which adds
 * zoom and search. */
#pragma once
#include "analysis/flames.h"

/* The styles and scripts of data/page/, embedded when the program is built. */
extern const char page_colours_css[], page_flames_css[], page_labels_js[], page_flames_js[];

/* Appends an element for a page that has those. Compared runs are coloured by `heat`. */
void flame_graph_append(GString *out, const Table *table, size_t column, const HeatScale *heat);

/* Appends a whole document, of the first column. */
void flame_graph_document(GString *out, const Table *table, const HeatScale *heat);

#define FLAME_HINT N_("Click a frame to zoom. Keys: arrows move, Enter zooms, Escape resets.")
