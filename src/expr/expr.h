/* expr.h: expressions with C's precedence, strings, regular expressions, units and lists.
 * The caller says what the names are and gives their values. */
#pragma once
#include "base/common.h"
#include "base/units.h"

typedef struct Expr Expr;
typedef struct ExprList ExprList;

typedef enum {
    EXPR_ABSENT, /* Arithmetic on it is absent too, and every comparison with it is false. */
    EXPR_INTEGER,
    EXPR_REAL,
    EXPR_TEXT,
    EXPR_LIST,
    EXPR_PATTERN, /* Equal to each text that it matches. */
    EXPR_PENDING, /* Not known until the varying names are. */
} ExprType;

typedef struct {
    ExprType type;
    union {
        int64_t integer;
        double real;
        const char *text; /* Must keep its address and content as long as the evaluator. */
        const ExprList *list;
        GRegex *pattern;
    };
} ExprValue;

/* A list by its last item, so that call stacks share their outer frames. */
struct ExprList {
    ExprValue last;
    const ExprList *rest;
};

static inline ExprValue expr_integer(int64_t integer)
{
    return (ExprValue){.type = EXPR_INTEGER, .integer = integer};
}

static inline ExprValue expr_real(double real)
{
    return (ExprValue){.type = EXPR_REAL, .real = real};
}

static inline ExprValue expr_text(const char *text)
{
    return (ExprValue){.type = text ? EXPR_TEXT : EXPR_ABSENT, .text = text};
}

static inline ExprValue expr_absent(void)
{
    return (ExprValue){.type = EXPR_ABSENT};
}

static inline double expr_as_real(ExprValue value)
{
    return value.type == EXPR_INTEGER ? (double)value.integer : value.real;
}

static inline bool expr_is_true(ExprValue value)
{
    return value.type == EXPR_INTEGER ? value.integer != 0
                                      : value.type == EXPR_REAL && value.real != 0;
}

/* What a name stands for. */
typedef struct {
    uint32_t id;   /* The caller's own number for it. */
    ExprType type; /* EXPR_INTEGER for any number, EXPR_TEXT or EXPR_LIST. */
    Unit unit;     /* So that `duration > 4MiB` is an error. */
    bool varies;   /* expr_fold() does not ask for it. */
    bool has_text; /* Compared with text, the number is read as `text_id` instead. */
    uint32_t text_id;
    const char *definition; /* If set, the name stands for this expression. */
} ExprName;

typedef struct {
    /* Returns false, with an error, for a name that is unknown. */
    bool (*bind)(const char *name, ExprName *meaning, void *data, GError **error);
    void *data;
    /* For metrics: all numbers are real, times are seconds, and a name may be such as e.time. */
    bool is_formula;
} ExprScope;

/* An error gives the cause and points at the place. under(R) needs a list named STACK. */
Expr *expr_parse(const char *text, const ExprScope *scope, GError **error);
void expr_free(Expr *expr);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expr, expr_free)

/* EXPR_INTEGER for any number, EXPR_TEXT or EXPR_LIST. */
ExprType expr_type(const Expr *expr);
/* The unit that follows from those of the operands, or UNIT_NONE. */
Unit expr_unit(const Expr *expr);
bool expr_varies(const Expr *expr);
bool expr_uses(const Expr *expr, uint32_t name_id);

/* Compiles a regular expression for names; with `whole`, it must match all of one. */
GRegex *pattern_compile(const char *text, bool whole, GError **error);

/* Evaluates one expression on one thread, and remembers which texts and lists matched. */
typedef struct Evaluator Evaluator;
typedef ExprValue (*ExprResolver)(uint32_t name_id, const void *subject);

Evaluator *evaluator_new(const Expr *expr, ExprResolver resolve);
void evaluator_free(Evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluator, evaluator_free)

/* Evaluation has two stages, so that what many subjects share is worked out once.
 * expr_fold() evaluates all that does not vary into `slots`, an array of expr_slot_count() values,
 * and returns the result or EXPR_PENDING. expr_finish() then adds what varies. */
size_t expr_slot_count(const Expr *expr);
ExprValue expr_fold(Evaluator *evaluator, const void *subject, ExprValue *slots);
ExprValue expr_finish(Evaluator *evaluator, const void *subject, const ExprValue *slots);

/* Appends `text` as a string of an expression. */
void expr_append_string(GString *out, const char *text);
