package words

import "slices"

// Distance counts the letters to add, drop, change or swap to get from a to b.
func Distance(a, b string) int {
	var before, last []int
	for i := range len(a) + 1 {
		row := slices.Repeat([]int{i}, len(b)+1)
		for j := 1; j <= len(b); j++ {
			if row[j] = row[j-1] + 1; i == 0 {
				continue
			}
			if row[j] = min(row[j], last[j]+1, last[j-1]+1); a[i-1] == b[j-1] {
				row[j] = last[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
		before, last = last, row
	}
	return last[len(b)]
}
