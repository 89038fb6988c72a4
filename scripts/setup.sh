# shellcheck shell=sh
# Set-up steps shared by the other scripts, which source this file from the project's root.
# Each step does nothing when what it needs is already there.

fail() {
    echo "$*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

# Whether version $1 is at least $2.
is_at_least() {
    [ "$(printf '%s\n' "$1" "$2" | sort -t. -k1,1n -k2,2n | head -n 1)" = "$2" ]
}

need_rust_and_node() {
    # A shell that was open while rustup installed does not have it on PATH yet.
    has cargo || PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
    rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    has cargo || fail "Rust $rust or later is needed. Install it from https://rustup.rs"
    is_at_least "$(rustc --version | cut -d' ' -f2)" "$rust" ||
        fail "Rust $rust or later is needed, and this is $(rustc --version). Run: rustup update"
    has npm || fail "Node.js 20.19 or later is needed, with npm. Install it from https://nodejs.org"
    is_at_least "$(node --print process.versions.node)" 20.19 ||
        fail "Node.js 20.19 or later is needed, and this is $(node --version). See https://nodejs.org"
}

apt_install() {
    missing=
    for package; do
        dpkg-query --show --showformat '${Status}\n' "$package" 2>/dev/null | grep -q ' installed$' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing system packages with apt-get:$missing"
    as_root=
    if [ "$(id -u)" != 0 ]; then
        has sudo || fail "That needs root, and there is no sudo. As root, run: apt-get install$missing"
        as_root=sudo
    fi
    # One unreachable third-party source must not stop the install.
    $as_root apt-get update --quiet || true
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends \
        -o DPkg::Lock::Timeout=300 $missing
}

need_build_tools() {
    need_rust_and_node
    case $(uname -s) in
        Darwin)
            if ! xcode-select --print-path >/dev/null 2>&1; then
                xcode-select --install
                fail "Installing Apple's command line tools. Run this again when that has finished."
            fi
            ;;
        Linux)
            if has apt-get; then
                apt_install build-essential git pkg-config libdbus-1-dev libwebkit2gtk-4.1-dev \
                    libayatana-appindicator3-dev librsvg2-dev libxdo-dev
            elif ! pkg-config --exists webkit2gtk-4.1 2>/dev/null; then
                fail "Packages are installed for you only on Debian, Ubuntu and macOS. Install a C compiler, git," \
                    "and the development files of WebKitGTK 4.1, Ayatana AppIndicator and librsvg" \
                    "(https://tauri.app/start/prerequisites/), and run this again."
            fi
            ;;
        *)
            fail "This script runs on Linux and macOS. On Windows, install Git and Tauri's prerequisites" \
                "(https://tauri.app/start/prerequisites/), and then use cargo run and cargo test --workspace."
            ;;
    esac
}

# Installs the locked npm packages of each folder.
need_packages() {
    for folder; do
        cmp -s "$folder/package-lock.json" "$folder/node_modules/.installed-lock" && continue
        echo "Installing npm packages into $folder/node_modules"
        (cd "$folder" && npm ci --include=dev --no-audit --no-fund --loglevel=error)
        cp "$folder/package-lock.json" "$folder/node_modules/.installed-lock"
    done
}

need_linters() {
    cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1 && return 0
    has rustup || fail "rustfmt and clippy are needed. Install them from where your Rust came from."
    echo "Installing rustfmt and clippy with rustup"
    rustup component add rustfmt clippy
}

# The command line is tested in tmux, and on Linux Codex sandboxes its commands with bubblewrap.
need_test_programs() {
    if has apt-get; then
        apt_install tmux procps bubblewrap
    elif ! has tmux && has brew; then
        echo "Installing tmux with Homebrew"
        brew install tmux
    fi
    has tmux || fail "The tests need tmux. Install it with your package manager."
}

# What drives the real window: a virtual screen, a window manager, a keyboard and WebDriver.
need_virtual_desktop() {
    if has apt-get; then
        # Newer releases have renamed the driver's package.
        driver=webkit2gtk-driver
        apt-cache show webkitgtk-webdriver >/dev/null 2>&1 && driver=webkitgtk-webdriver
        has WebKitWebDriver && driver=
        # shellcheck disable=SC2086
        apt_install $driver xvfb openbox xdotool maim x11-utils dbus libglib2.0-bin procps fonts-dejavu-core
    fi
    for program in WebKitWebDriver Xvfb openbox xdotool maim xev dbus-daemon gdbus; do
        has "$program" || fail "The window tests need $program. Install it with your package manager."
    done
    if [ ! -x target/tools/bin/tauri-driver ]; then
        echo "Installing tauri-driver into target/tools"
        cargo install tauri-driver --version 2.1.0 --locked --debug --quiet --root target/tools
    fi
}

# The scripts and the tests look for the programs here, whatever cargo's configuration says.
export CARGO_TARGET_DIR="$PWD/target"
