/* Stands in for the header of a system whose own are not here. */
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

float fabsf(float x);
