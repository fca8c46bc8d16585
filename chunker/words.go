package chunker

// IsWordByte reports whether b can be part of an identifier. Every byte beyond ASCII can.
func IsWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}
