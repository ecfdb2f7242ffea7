# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The command line, the manual, completion and installation: all that needs no module.

lab quick host
scenario bad-usage bad_usage
scenario check check_config
scenario documented documented
scenario bash-completion bash_completion
scenario zsh-completion zsh_completion
scenario install install_and_uninstall

enter_checkout() {
	cd "${BASH_SOURCE[0]%/*}/../../.." || exit
	PATH=$PWD/build/bin:$PATH
}

bad_usage() {
	enter_checkout
	assert_eq "$(nfsrdmactl --version) $(nfsrdmad --version)" "nfsrdmactl $(<VERSION) nfsrdmad $(<VERSION)"
	assert_refused 2 'not expected: stat' nfsrdmactl stat
	assert_refused 2 'takes no ID' nfsrdmactl status --peers 1
	assert_refused 2 "'0x' is not a number" nfsrdmactl status 0x
	assert_refused 2 'ID is required' nfsrdmactl reconnect
	assert_refused 2 "not a connection's ID" nfsrdmactl reconnect 4294967297
	assert_refused 2 'or an address such as' nfsrdmactl reconnect 192.0.2.1:65536
	assert_refused 2 "did you mean 'credits'" nfsrdmactl tune credit=1
	assert_refused 2 'write 192.0.2.0/24' nfsrdmactl tune --peer 192.0.2.1/24 credits=1
	assert_refused 2 'neither .* exists' nfsrdmad --check --config "$SCRATCH/absent"
	assert_refused 2 'neither .* exists' nfsrdmactl tune --config "$SCRATCH/absent"
	assert_refused 2 'add --save' nfsrdmactl tune --config /dev/null credits=1
	assert_refused 2 'Is a directory' nfsrdmad --check --config "$SCRATCH"
	assert_refused 1 'cannot write' sh -c 'nfsrdmad --check --config /dev/null >/dev/full'
}

check_config() {
	local check=(nfsrdmad --check --config "$SCRATCH/conf")

	enter_checkout
	mkdir "$SCRATCH/conf.d"
	printf '[client]\nreconnect-min = 1s\n' >"$SCRATCH/conf"
	printf '[client]\n\nreconnect-min = 20s\n' >"$SCRATCH/conf.d/90-tune.conf"
	assert_match "$("${check[@]}")" "^reconnect-min = 20s +# .*/90-tune.conf:3, over 1s at .*/conf:2$"
	assert_refused 0 'warning: .*90-tune.conf:3: reconnect-min=20s is above' "${check[@]}"
	assert_refused 2 '90-tune.conf:3: reconnect-min=20s is above' "${check[@]}" --strict
	assert_refused 2 'add --check' nfsrdmad --strict
}

documented() {
	local command option

	enter_checkout
	for command in $(nfsrdmactl --help | grep -oE '^  [a-z]+'); do
		assert_match "$(<man/nfsrdmactl.8.scd)" "^(.*, )?\*$command\*"
		assert_match "$(<docs/reference.md)" "\`${command}[ \`]"
		for option in $(nfsrdmactl "$command" --help | grep -oP -- '--(?!help)[a-z-]+'); do
			assert_match "$(<man/nfsrdmactl.8.scd)" "\*$option\*"
			assert_match "$(<etc/completion/nfsrdmactl.zsh)" "$option\["
		done
	done
	for option in $(nfsrdmad --help | grep -oE -- '--[a-z-]+'); do
		assert_match "$(<man/nfsrdmad.8.scd)" "^(.*, )?\*$option\*"
	done
}

bash_offers() {
	COMP_WORDS=(nfsrdmactl "$@") COMP_CWORD=$#
	_nfsrdmactl nfsrdmactl || true
	echo "${COMPREPLY[*]}"
}

bash_completion() {
	enter_checkout
	# shellcheck source=/dev/null
	. etc/completion/nfsrdmactl.bash
	assert_eq "$(bash_offers t)" 'tune top'
	assert_eq "$(bash_offers tune --s)" '--server --save'
	assert_eq "$(bash_offers tune --d)" --dry-run
	assert_eq "$(bash_offers tune me)" memreg=
	assert_eq "$(bash_offers tune --server me)" memory-limit=
	assert_eq "$(bash_offers tune --reset cr)" credits
	assert_eq "$(bash_offers tune memreg = f)" frwr
	assert_eq "$(bash_offers tune --server reserved-port = r)" required
	assert_eq "$(bash_offers top --p)" --peers
	assert_eq "$(bash_offers tune --peer '')" ''
}

# Types a command line and a tab into an interactive zsh, and prints what the line became.
zsh_completes() {
	zsh -f -s "$SCRATCH" "$1" <<-'EOF'
		zmodload zsh/zpty
		zpty shell zsh -f -i
		zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D; bindkey -e"
		zpty -w shell 'show() { print "<"$BUFFER">"; exit }; zle -N show; bindkey "^X" show'
		zpty -n -w shell "nfsrdmactl $2"$'\t\C-x'
		zpty -r shell output '*<nfsrdmactl*>*'
		print -r -- ${${output##*<nfsrdmactl }%%>*}
	EOF
}

zsh_completion() {
	enter_checkout
	cp etc/completion/nfsrdmactl.zsh "$SCRATCH/_nfsrdmactl"
	assert_eq "$(zsh_completes hi)" 'history '
	assert_eq "$(zsh_completes 'tune --sa')" 'tune --save '
	assert_eq "$(zsh_completes 'tune --server me')" 'tune --server memory-limit='
	assert_eq "$(zsh_completes 'tune memreg=f')" 'tune memreg=frwr '
	assert_eq "$(zsh_completes 'tune --server allow=n')" 'tune --server allow=no '
	assert_eq "$(zsh_completes 'status --p')" 'status --peers '
}

install_and_uninstall() {
	local root=$SCRATCH/root

	enter_checkout
	make ctl-install DESTDIR="$root" PREFIX=/opt/x
	cmp etc/nfsrdma.conf "$root/etc/nfsrdma.conf"
	"$root/opt/x/sbin/nfsrdmad" --check --config "$root/etc/nfsrdma.conf"
	assert_match "$(<"$root/opt/x/lib/systemd/system/nfsrdmad.service")" '^ExecStart=/opt/x/sbin/nfsrdmad$'
	assert_match "$(<"$root/opt/x/share/man/man5/nfsrdma.conf.5")" 'remote.?-addrs'

	echo '# mine' >"$root/etc/nfsrdma.conf"
	make ctl-install DESTDIR="$root" PREFIX=/opt/x
	make ctl-uninstall DESTDIR="$root" PREFIX=/opt/x
	assert_eq "$(find "$root" -type f -exec cat {} +)" '# mine' "what is left"
}
