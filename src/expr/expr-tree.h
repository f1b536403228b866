/* expr-tree.h: the parsed form of an expression, shared by the parser and the evaluator. */
#pragma once
#include "base/vector.h"
#include "expr/expr.h"

typedef enum {
    OP_CONSTANT,
    OP_NAME,
    OP_LIST, /* operands[0] is the last item, operands[1] the list before it, if any. */
    OP_NOT,
    OP_NEGATE,
    OP_COMPLEMENT,
    OP_CHOOSE,
    OP_OR,
    OP_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_AND,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_REMAINDER,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_IN,
    OP_SOME_IN,
    OP_ORDERED_IN,
    OP_MATCH,
    OP_NOT_MATCH,
} Operator;

/* The powers of time, bytes and energy in a quantity. */
typedef struct {
    int time, bytes, energy;
} Dimension;

typedef struct ExprNode {
    Operator op;
    ExprType type;
    Dimension dimension;
    bool varies;
    unsigned depth;
    size_t offset;  /* In the text. */
    uint32_t index; /* Among the expression's nodes. */
    uint32_t slot;  /* Where expr_fold() leaves the value, or NO_INDEX. */
    ExprValue constant;
    ExprName name;
    struct ExprNode *operands[3];
} ExprNode;

struct Expr {
    ExprNode *root;
    VECTOR(ExprNode *) nodes;
    uint32_t slot_count;
    GStringChunk *texts;
};

Dimension dimension_of(Unit unit);
bool same_dimension(Dimension a, Dimension b);
