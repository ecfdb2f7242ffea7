# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The options of scripts/lab, which scenario suites also use to name a lab.

declare -A OPTION
KERNEL_NAMES='6\.1|6\.12|7|debug|arm64-64k'
declare -A OPTION_VALUES=([kernel]='.+' [client]='nfsrdma|stock'
	[server]='nfsrdma|stock' [provider]='rxe|siw' [adapter]='[a-z][a-z0-9-]*' [rails]='1|2'
	[memory]='[1-9][0-9]{2,5}' [slab]='default|poisoned' [timeout]='[1-9][0-9]{0,6}' [keep]='.+'
	[root]='.+' [cpus]='[1-9][0-9]?')
OPTION_VALUES[server-kernel]=${OPTION_VALUES[kernel]}

# options_check_kernel kernel|server-kernel
# What is not one of the lab's own kernels becomes the absolute path of a built one.
options_check_kernel() {
	local kernel=${OPTION[$1]}

	if [[ $kernel =~ ^($KERNEL_NAMES)$ ]]; then
		[[ ${OPTION[provider]} != siw || $kernel == debug ]] ||
			usage_error "Debian's kernels have no siw; add --kernel debug"
		return
	fi
	[[ -d $kernel ]] || usage_error "--$1 cannot be '$kernel': no such kernel or directory; see --help"
	[[ -z ${OPTION[root]} ]] || usage_error "--root has modules for Debian's kernels only"
	kernel=$(realpath "$kernel")
	[[ $kernel != *[[:space:]:\|]* ]] || usage_error "Kbuild cannot work in '$kernel'; rename it"
	built_kernel_check "$kernel" "${OPTION[provider]}"
	OPTION[$1]=$kernel
}

# Fills OPTION, and OPERANDS with whatever follows the options.
options_parse() {
	local name

	OPTION=([kernel]=6.12 [client]=nfsrdma [server]=nfsrdma [provider]=rxe [adapter]=''
		[rails]=1 [memory]=2048 [slab]=default [timeout]=900 [keep]='' [root]='' [icount]=''
		[cpus]=${LAB_CPUS:-2})
	while [[ ${1-} == --?* ]]; do
		[[ $1 != *=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
		name=${1#--}
		if [[ $name == icount ]]; then
			OPTION[icount]=yes
			shift
			continue
		fi
		[[ -n ${OPTION_VALUES[$name]-} ]] || usage_error "unknown option $1; see --help"
		(($# > 1)) || usage_error "$1 needs a value"
		[[ $2 =~ ^(${OPTION_VALUES[$name]})$ ]] || usage_error "$1 cannot be '$2'; see --help"
		OPTION[$name]=$2
		shift 2
	done
	# shellcheck disable=SC2034 # for the caller
	OPERANDS=("$@")

	: "${OPTION[server-kernel]:=${OPTION[kernel]}}"
	options_check_kernel kernel
	options_check_kernel server-kernel
	[[ -z ${OPTION[icount]} || ${OPTION[client]} == "${OPTION[server]}" ]] ||
		usage_error "--icount boots one guest, so --client and --server must agree"
	[[ -z ${OPTION[root]} || ${OPTION[kernel]}${OPTION[server-kernel]} != *arm64* ]] ||
		usage_error "--root is for x86-64 guests"
	[[ -z ${OPTION[icount]} || ${OPTION[rails]} == 1 ]] ||
		usage_error "--icount boots one guest, which has one rail"
}
