#!/bin/sh
# Compares every operator's gradient with central differences.
. tests/tap.sh
. tests/cases.sh

check_cases tests/property/gradient.lua reference native

done_testing
