# Shell functions for quickstart and .ci/run.

# install_packages NAME...: installs the Debian packages that are missing, and lists them in
# $installed. Where it cannot, it names them and goes on: configure has the last word.
install_packages() {
    installed=
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian. The equivalents of these packages are needed:" "$@" >&2
        return
    fi
    missing=
    for package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    echo "Installing$missing ..." >&2
    # One unreachable source fails the update, but need not stop the installation.
    $sudo apt-get update -qq || true
    if $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends $missing >/dev/null; then
        installed=$missing
    else
        echo "These packages are missing, and could not be installed:$missing" >&2
    fi
}
