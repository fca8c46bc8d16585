package jobs

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// dialer is a runner whose commands have a loopback of their own.
type dialer interface {
	Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// Dial connects to a port that a running job listens on, and to no other.
func (s *Set) Dial(ctx context.Context, port int) (net.Conn, error) {
	for _, job := range s.all() {
		for _, address := range job.addresses() {
			if int(address.Port()) != port {
				continue
			}
			if box, ok := job.runner.(dialer); ok {
				return box.Dial(ctx, address)
			}
			return new(net.Dialer).DialContext(ctx, "tcp", address.String())
		}
	}
	return nil, fmt.Errorf("no background job listens on port %d", port)
}

func (j *Job) ports() []int {
	ports := []int{}
	for _, address := range j.addresses() {
		ports = append(ports, int(address.Port()))
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// addresses are those on loopback where the job's processes listen by TCP. Only Linux tells, and not of a container.
func (j *Job) addresses() (all []netip.AddrPort) {
	leader := int(j.pid.Load())
	if leader == 0 || !j.Running() {
		return nil
	}
	sockets, inside := map[string]bool{}, ""
	for _, process := range family(leader) {
		files, _ := filepath.Glob(process + "/fd/*") // the pattern is sound
		for _, file := range files {
			if target, _ := os.Readlink(file); strings.HasPrefix(target, "socket:") {
				sockets[strings.Trim(target, "socket:[]")], inside = true, process
			}
		}
	}
	if inside == "" {
		return nil
	}
	for _, name := range []string{"tcp", "tcp6"} {
		table, _ := os.ReadFile(inside + "/net/" + name) // it may have ended
		for row := range strings.Lines(string(table)) {
			const local, state, inode, listening = 1, 3, 9, "0A"
			if f := strings.Fields(row); len(f) > inode && f[state] == listening && sockets[f[inode]] {
				if address := parseAddress(f[local]); address.Addr().IsLoopback() {
					all = append(all, address)
				}
			}
		}
	}
	return all
}

// parseAddress reads the kernel's notation, and gives loopback for "any address".
func parseAddress(text string) netip.AddrPort {
	host, digits, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(host)
	for word := range slices.Chunk(raw, 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	ip, _ := netip.AddrFromSlice(raw)
	switch ip = ip.Unmap(); ip {
	case netip.IPv4Unspecified():
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case netip.IPv6Unspecified():
		ip = netip.IPv6Loopback()
	}
	port, _ := strconv.ParseUint(digits, 16, 16)
	return netip.AddrPortFrom(ip, uint16(port))
}

// family gives the folders in /proc of the processes in leader's session, and of their descendants.
func family(leader int) (folders []string) {
	var members []string
	children := map[string][]string{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is sound
	for _, path := range stats {
		stat, _ := os.ReadFile(path) // it may have ended
		const parent, session = 1, 3 // after the name, which may hold anything
		fields, pid := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])), filepath.Base(filepath.Dir(path))
		if len(fields) > session && fields[session] == strconv.Itoa(leader) {
			members = append(members, pid)
		} else if len(fields) > session {
			children[fields[parent]] = append(children[fields[parent]], pid)
		}
	}
	for i := 0; i < len(members); i++ {
		members, folders = append(members, children[members[i]]...), append(folders, "/proc/"+members[i])
	}
	return folders
}
