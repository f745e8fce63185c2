#!/bin/sh
# The manual's links lead to pages and headings that exist, and so do the paths that it names.
. tests/tap.sh

# anchors PAGE: as GitHub makes them.
anchors() { sed -n 's/^##* //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

broken_links() {
    grep -o '\]([^): ]*)' "$1" | sed 's/^](//; s/)$//' | while IFS='#' read -r path anchor; do
        target=$(dirname "$1")/${path:-${1##*/}}
        [ -e "$target" ] && { [ -z "$anchor" ] || anchors "$target" | grep -qx -e "$anchor"; } ||
            echo "$path#$anchor"
    done
}

missing_paths() {
    folders='bench|compiler|docs|examples|packaging|runtime|specs|templates|tests|tools'
    grep -Eo "\`($folders)/[a-z0-9_./]*[\` ]" "$1" |
        tr -d '` ' | while read -r path; do [ -e "$path" ] || echo "$path"; done
}

for page in README.md CHANGELOG.md CONTRIBUTING.md docs/*.md examples/*/README.md; do
    is "$page: links" "$(broken_links "$page")" ""
    is "$page: paths" "$(missing_paths "$page")" ""
done

done_testing
