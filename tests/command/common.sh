# shellcheck shell=sh
# What the command's tests share. They run in $scratch, with a private TMPDIR.
. tests/tap.sh

# shellcheck disable=SC2034 # for the tests
project=$PWD
cd "$scratch" || exit 1
mkdir temporary
export TMPDIR="$scratch/temporary"

# kernel NAME BODY: writes NAME.lua, which defines the kernel NAME. The body starts on line 2.
kernel() { printf 'nn.kernel("%s", function()\n%s\nend)\n' "$1" "$2" >"$1.lua"; }

# tensors FILE NAME DTYPE SHAPE VALUES...: writes a tensor for each group of four.
tensors() {
    tensors_file=$1 tensors_body=
    shift
    while [ $# -gt 0 ]; do
        tensors_body="$tensors_body nn.output('$1', nn.constant('$2', { $3 }, { $4 }))"
        shift 4
    done
    kernel tensors "$tensors_body"
    "$NNCC" run tensors.lua --target reference --out "$tensors_file"
}

# refuses STATUS PART ARGUMENT...: nncc exits with STATUS, and its first line holds PART.
refuses() {
    refuses_status=$1 refuses_part=$2
    shift 2
    run "$NNCC" "$@"
    case $status:$(echo "$stderr" | head -n 1) in
    "$refuses_status":*"$refuses_part"*) pass "$refuses_part" ;;
    *) fail "$refuses_part" "$*" "exited with $status: $stderr" "expected status $refuses_status" ;;
    esac
}

# field PATH: the value in the JSON of $stdout at a path such as kernels.0.name. `*` maps over a
# list, and `#` is its length.
field() {
    printf '%s' "$stdout" | perl -MJSON::PP -0777 -e '
        sub at {
            my ($value, $key, @rest) = @_;
            return $value unless defined $key;
            return scalar @$value if $key eq "#";
            return [map { at($_, @rest) } @$value] if $key eq "*";
            return at(ref $value eq "ARRAY" ? $value->[$key] : $value->{$key}, @rest);
        }
        my $json = JSON::PP->new->utf8->canonical->allow_nonref;
        print $json->encode(at($json->decode(<STDIN>), split /\./, $ARGV[0]))' "$1"
}

# listing FOLDER: all that it holds, on one line.
listing() { (cd "$1" && find . ! -name . | sed 's|^\./||' | LC_ALL=C sort | paste -s -d ' ' -); }
