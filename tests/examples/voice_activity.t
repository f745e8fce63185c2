#!/bin/sh
# examples/voice_activity, on a model with Silero's interface that takes any loud sound for speech.
. tests/tap.sh
. tests/programs.sh

# It hears speech in a loud chunk and, by its state, in the next. Its other branch is not supported.
export SILERO="$scratch/my model's.onnx"
"$BUILD/tests/onnx/write" >"$SILERO" <<'END'
input input f32[=1,=576]
input state f32[2,=1,128]
input sr i64[]
const rate i64[] 16000
const quiet f32[] 0.05
const context i64[1] 64
const end i64[1] 576
const samples i64[1] 1
graph wide > p,next
  Slice input,context,end,samples > chunk
  Abs chunk > size
  ReduceMean size > level
  Greater level,quiet > is_loud
  Cast is_loud > now to=1
  ReduceMax state > before keepdims=0
  Max now,before > p
  Shape state > shape
  Expand now,shape > next
end
graph narrow > p,next
  com.example/Other input > p,next
end
Equal sr,rate > is_wide
If is_wide > output,stateN then_branch=^wide else_branch=^narrow
want output f32[]
want stateN f32[]
END
prepare make_example voice_activity
program=$scratch/examples/voice_activity/voice_activity
cd "$scratch" || exit 1

# write_wav RATE CHANNELS FORMAT [STYLE]: 72 chunks, with a tone in the last channel from chunk 10
# to 30 but for a gap at 20, a click at 40, and a tone from 60 to the end.
write_wav() {
    perl -e '
        my ($rate, $channels, $format, $style) = (@ARGV, "");
        my $data = "";
        for my $i (0 .. $rate * 2.304 - 1) {
            my $chunk = int($i / $rate / 0.032);
            my $loud = $chunk >= 10 && $chunk < 30 && int($chunk / 2) != 10 || $chunk == 40 ||
                $chunk >= 60;
            for my $x ((0) x ($channels - 1), $loud * 0.9 * sin(2500 * $i / $rate)) {
                $data .= $format eq "f32" ? pack("f<", $style eq "nan" ? 9**9**9 : $x)
                    : $format eq "u8" ? pack("C", 128 + 127 * $x)
                    : substr(pack("l<", $x * 2**31), 4 - substr($format, 1) / 8);
            }
        }
        my ($code, $bits) = ($format eq "f32" ? 3 : 1, substr($format, 1));
        my $frame = $channels * $bits / 8;
        my $fmt = pack("vvVVvv", $style eq "extensible" ? 0xFFFE : $code, $channels, $rate,
            $rate * $frame, $frame, $bits);
        $fmt .= pack("vvVvH*", 22, $bits, 0, $code, "000000001000800000aa00389b71")
            if $style eq "extensible";
        my $tags = $style eq "tagged" ? "JUNK\3\0\0\0abc\0LIST\16\0\0\0INFOINAM\2\0\0\0a\0" : "";
        my $body = "WAVEfmt " . pack("V/a*", $fmt) . $tags . "data" .
            pack("V", $style eq "streamed" ? 0xFFFFFFFF : length $data) . $data . $tags;
        print "RIFF", pack("V", $style eq "streamed" ? 0xFFFFFFFF : length $body), $body;
    ' "$@" >sound.wav
}

for form in "16000 1 s16" "8000 1 u8" "44100 2 s16 tagged" "48000 6 s24 extensible" \
    "16000 2 f32 streamed" "22050 1 s32"; do
    # shellcheck disable=SC2086 # a list of words
    write_wav $form
    is "$form: the speech is found" "$("$program" sound.wav | xargs)" "0.320 0.992 1.920 2.304"
done

write_wav 16000 1 s16
head -c 24044 sound.wav >cut.wav
is "a file that was cut short is read to its end" "$("$program" cut.wav | xargs)" "0.320 0.750"
{ head -c 40 cut.wav && printf '\0\0\0\0' && tail -c +45 cut.wav; } >unfinished.wav
rejects "one whose header was never finished is not taken for silence" "holds no samples" \
    "$program" unfinished.wav
write_wav 16000 1 f32 nan
rejects "a sample that is not finite is refused" "sound.wav: error: a sample is not" \
    "$program" sound.wav
rejects "so is a file that holds no sound" "$SILERO: error: " "$program" "$SILERO"

done_testing
