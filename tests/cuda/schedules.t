#!/bin/sh
# Every schedule that a step offers is right, and not only the cheapest. DTYPES picks the types.
. tests/command/common.sh
. "$project/tests/cuda.sh"

spec=$project/tests/cuda/schedules.lua
rotating=$BUILD/tests/cuda/rotating_nncc

# schedules COMMAND WHICH OPTION...: a line for all, or the first, of the schedules of each
# kernel's main step.
schedules() {
    command=$1 which=$2
    shift 2
    run "$command" inspect "$spec" --target "$gpu_target" --json "$@"
    printf '%s' "$stdout" | perl -MJSON::PP -0777 -e '
        for my $kernel (@{decode_json(<STDIN>)->{kernels}}) {
            my ($main) = sort { $b->{bytes} <=> $a->{bytes} } @{$kernel->{steps}};
            my @all = @{$main->{schedules}};
            print $kernel->{name} =~ s/\d+$//r, " $_->{kind} ", $_->{split} // 0, "\n"
                for $ARGV[0] eq "all" ? @all : $all[0];
        }' "$which" | sort
}

for dtype in ${DTYPES:-f32}; do
    schedules "$NNCC" all -D dtype="$dtype" >offered
    counts=$(cut -d ' ' -f 1 offered | uniq -c | awk '{ print $1 }' | sort -n)
    ok "each kind has several schedules in $dtype" test "$(echo "$counts" | head -n 1)" -ge 3
    agree "  with different names" "$(uniq offered)" "$(cat offered)"
    set -- -D dtype="$dtype" -D copies="$(echo "$counts" | tail -n 1)"
    agree "  which the copies all use" "$(schedules "$rotating" first "$@" | uniq)" "$(cat offered)"
    ok "  and which are right" "$rotating" verify "$spec" --target "$gpu_target" --nvrtc "$@"
done

# packed_ids SPEC OPTION...: how many different ones some batch sizes have.
packed_ids() {
    name=$1 size=$2
    shift 2
    for batch in 1 2 7 64; do
        "$NNCC" build "$project/specs/$name.lua" --target sm_80 --emit source --no-validate \
            --name ids -D "$size=$batch" "$@" && grep -oE '0x[0-9a-f]{16}' ids.c | sort -u
    done | sort | uniq -c | awk '$1 == 4' | wc -l
}

for dtype in f32 f16; do
    is "a convolution's packed_id is the same for every batch, in $dtype" \
        "$(packed_ids convolution batch -D dtype=$dtype -D channels=256 -D size=7x7)" 1
    is "  and a depthwise one's" "$(packed_ids convolution batch -D dtype=$dtype -D groups=64)" 1
    is "  and a matrix product's" "$(packed_ids matmul rows -D dtype=$dtype -D depth=2051)" 1
done

done_testing
