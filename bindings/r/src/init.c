// Registers the functions of rust/src/lib.rs, under the names that savvy gives them.

#include <stdint.h>

#include <R_ext/Rdynload.h>
#include <Rinternals.h>

SEXP savvy_register__ffi(DllInfo *dll);
SEXP savvy_answer__ffi(SEXP verb, SEXP handles, SEXP table, SEXP keywords, SEXP attendant);
SEXP savvy_revive__ffi(SEXP handle);

// R's errors must not jump over Rust's frames. So Rust returns a message, or an unwinding that it has
// held up, as a pointer with its lowest bit set.
static SEXP raised_or(SEXP result) {
    if (((uintptr_t)result & 1) == 0) return result;
    SEXP cause = PROTECT((SEXP)((uintptr_t)result - 1));
    if (TYPEOF(cause) == CHARSXP) Rf_errorcall(R_NilValue, "%s", Rf_translateChar(cause));
    R_ContinueUnwind(cause);
}

static SEXP answer(SEXP verb, SEXP handles, SEXP table, SEXP keywords, SEXP attendant) {
    return raised_or(savvy_answer__ffi(verb, handles, table, keywords, attendant));
}

static SEXP revive(SEXP handle) { return raised_or(savvy_revive__ffi(handle)); }

static const R_CallMethodDef routines[] = {
    {"rust_answer", (DL_FUNC)&answer, 5},
    {"rust_revive", (DL_FUNC)&revive, 1},
    {NULL, NULL, 0},
};

void R_init_larsen(DllInfo *dll) {
    R_registerRoutines(dll, NULL, routines, NULL, NULL);
    R_useDynamicSymbols(dll, FALSE);
    raised_or(savvy_register__ffi(dll));
}
