#ifndef NNCC_TUNER_TUNING_FILE_H
#define NNCC_TUNER_TUNING_FILE_H

#include "plan/tuning/file.h"

/* Empty if there is no such file. */
Tuning read_tuning_file(Context *context, const char *path);

/* Puts the entries of `news` in the file, which is made if need be. Any number of processes may do
 * so at once, and a reader always finds a whole file. */
void merge_into_tuning_file(Context *context, const char *path, const Tuning *news);

#endif
