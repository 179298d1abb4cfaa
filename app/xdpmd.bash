# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Completion for xdpmd. Commands, operands and options come from the tool's own help, and the
# names of ports, maps and programs from its output.

_xdpmd_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# compgen -W would expand what a name holds, and names come from object files.
_xdpmd_offer_names() {
	mapfile -t COMPREPLY < <(grep -E '^[[:alnum:]_.:/#-]+$' | awk -v start="$1" 'index($0, start) == 1 || start == ""')
}

# A port with several programs lists one before each map, and a name that repeats needs it.
_xdpmd_offer_maps() {
	_xdpmd_offer_names "$1" < <("$2" map list "${@:3}" 2>/dev/null | awk '
		NR == 1 { several = $2 == "PROGRAM"; next }
		!several { print $2; next }
		{ owner[NR] = $2; map[NR] = $3; count[$3]++ }
		END { for (i in map) print (count[map[i]] > 1 ? owner[i] "/" : "") map[i] }')
}

_xdpmd_offer_files() {
	compopt -o filenames 2>/dev/null
	mapfile -t COMPREPLY < <(compgen -f -- "$1")
}

_xdpmd() {
	local tool=$1 current=$2 previous=$3 line=() words=() target=() kinds=() command help i

	COMPREPLY=()
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[1]} == exec && ${COMP_WORDS[i]} == -- ]]; then
			if ((i + 1 == COMP_CWORD)); then
				mapfile -t COMPREPLY < <(compgen -c -- "$current")
			else
				_xdpmd_offer_files "$current"
			fi
			return
		fi
	done
	# Bash makes three words of --option=value, and of a prefix such as rte:1.
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == : && ${#line[@]} != 0 ]]; then
			line[-1]+=:${COMP_WORDS[++i]}
		elif [[ ${COMP_WORDS[i]} != = ]]; then
			line+=("${COMP_WORDS[i]}")
		fi
	done
	[[ $previous != = ]] || previous=${line[*]: -1}
	for ((i = 0; i < ${#line[@]}; i++)); do
		case ${line[i]} in
		--file-prefix) target=(--file-prefix "${line[++i]}") ;;
		--pcap | --prog | --maps | --out | --repeat | --skip | --interval | --count) ((++i)) ;;
		--address | --buffer-size | --headroom | --priority | --into | --key) ((++i)) ;;
		--type | --verdict | --filter) ((++i)) ;;
		--gateway | --metric | --weight | --source | --mtu) ((++i)) ;;
		-*) ;;
		*) words+=("${line[i]}") ;;
		esac
	done

	if [[ ${#words[@]} == 0 ]]; then
		_xdpmd_offer "$("$tool" --help | awk '/^  [a-z]/ { print $1 }' | uniq)" "$current"
		return
	elif [[ ${words[*]} =~ ^(map|pin|route|neighbour)$ ]]; then
		_xdpmd_offer "$("$tool" "${words[0]}" --help | awk '/^  [a-z]/ { print $2 }')" "$current"
		return
	elif [[ ${words[0]} =~ ^(map|pin|route|neighbour)$ ]]; then
		command=("${words[@]:0:2}")
	else
		command=("${words[0]}")
	fi
	words=("${words[@]:${#command[@]}}")
	help=$("$tool" "${command[@]}" --help 2>/dev/null) || return 0
	read -r -a kinds < <(head -n 1 <<<"$help" | tr -d '[]')
	kinds=("${kinds[@]:2+${#command[@]}}")

	case $previous:$current in
	--pcap:* | --maps:* | --out:*) _xdpmd_offer_files "$current" ;;
	--prog:*)
		if [[ ${kinds[*]} == *OBJ* ]]; then
			_xdpmd_offer_names "$current" < <("$tool" check "${words[*]: -1}" 2>/dev/null |
				sed -n 's/^program \([^,]*\),.*/\1/p')
		else
			_xdpmd_offer_names "$current" < <("$tool" status "${words[0]}" "${target[@]}" 2>/dev/null |
				sed -n 's/^.* \([^ ]*\) (id [0-9]*[,)].*/\1/p')
		fi
		;;
	--into:*) _xdpmd_offer_maps "$current" "$tool" "${words[0]}" "${target[@]}" ;;
	--file-prefix:* | --repeat:* | --skip:* | --interval:* | --count:*) ;;
	--address:* | --buffer-size:* | --headroom:* | --priority:* | --key:*) ;;
	--verdict:*) _xdpmd_offer "drop pass tx redirect aborted" "$current" ;;
	--gateway:* | --metric:* | --weight:* | --source:* | --mtu:* | --filter:*) ;;
	--type:*) [[ ${command[0]} != route ]] || _xdpmd_offer "unicast blackhole unreachable prohibit local" "$current" ;;
	*:-*) _xdpmd_offer "$(awk '/^  --/ { print $1 }' <<<"$help") --help" "$current" ;;
	*)
		case ${kinds[${#words[@]}]} in
		OBJ | FILE) _xdpmd_offer_files "$current" ;;
		PORT | PORT=*)
			_xdpmd_offer_names "$current" < <("$tool" status "${target[@]}" 2>/dev/null |
				sed -n 's/^\([^ ]*\): .*/\1/p')
			;;
		PIN)
			_xdpmd_offer_names "$current" < <("$tool" pin list "${target[@]}" 2>/dev/null |
				awk 'NR > 1 && !/^used by/ { print $1 }')
			;;
		MAP) _xdpmd_offer_maps "$current" "$tool" "${words[0]}" "${target[@]}" ;;
		esac
		;;
	esac
}

complete -F _xdpmd xdpmd
