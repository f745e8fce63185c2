#!/bin/sh
# The race against cuDNN and cuBLAS, with stand-ins for them.
. tests/command/common.sh
export LD_LIBRARY_PATH="$BUILD/gpusim${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" NNCC_CACHE="$scratch/cache"

cat >noting_nncc <<END
#!/bin/sh
case "\$*" in *--tf32*) echo "\$*" >>"$scratch/with_tf32" ;; esac
exec "$NNCC" "\$@"
END
chmod +x noting_nncc
race() { "$BUILD/tests/cuda/race_cuda" ./noting_nncc "$project/specs" "$@"; }
rows() { echo "$stdout" | awk 'NR > 3 { print $1, $8 }' | paste -s -d , -; }

ok "both sides agree, from their graphs" race 2,5,8,16,3,2 3,1,16,24,1,1
is "in each precision" "$(rows)" "f32 cuDNN,f32 cuBLAS,tf32 cuDNN,tf32 cuBLAS,f16 cuDNN,f16 cuBLAS"
is "the peers get TF32 in its rows alone" "$(echo "$stderr" | grep -v '^gpusim' | xargs)" \
    "FMA_MATH 32F DEFAULT_MATH FAST_TF32 TENSOR_OP_MATH 32F"
is "and so does nncc" "$(grep -c f32 with_tf32) of $(wc -l <with_tf32)" "2 of 2"

export GPUSIM_ARCH=sm_75 PEER_FAULT=1
exits "a peer that is missing from its graph fails the race" 1 race 3,1,16,24,1,1
is "in each row, of which a GPU with no TF32 has two" "$(echo "$stderr" | grep -c 'results differ')" 2
rejects "a layer needs six numbers" "'3,1' is not BATCH" race 3,1

done_testing
