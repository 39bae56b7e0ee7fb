package png

// The filters that a row may have.
const (
	filterNone = iota
	filterSub
	filterUp
	filterAverage
	filterPaeth
)

func unfilter(filter byte, row, above []byte, step int) {
	for i := range row {
		var left, corner byte
		if i >= step {
			left, corner = row[i-step], above[i-step]
		}
		switch filter {
		case filterSub:
			row[i] += left
		case filterUp:
			row[i] += above[i]
		case filterAverage:
			row[i] += byte((int(left) + int(above[i])) / 2)
		case filterPaeth:
			row[i] += paeth(left, above[i], corner)
		}
	}
}

func paeth(left, above, corner byte) byte {
	a, b := int(above)-int(corner), int(left)-int(corner)
	toLeft, toAbove, toCorner := max(a, -a), max(b, -b), max(a+b, -a-b)
	if toLeft <= min(toAbove, toCorner) {
		return left
	}
	if toAbove <= toCorner {
		return above
	}
	return corner
}
