package jpegtest

import "math/rand/v2"

// Random returns an encoding with sides of up to maxSide, and a file made with it.
func Random(random *rand.Rand, maxSide int) (Encoding, []byte) {
	side := func() int { return 1 + random.IntN(max(maxSide>>pick(random, 0, 0, 0, 1, 2, 4, 7), 1)) }
	e := Encoding{
		Width: side(), Height: side(), Grey: random.IntN(6) == 0, H: pick(random, 1, 2, 2), V: pick(random, 1, 2),
		Quality: pick(random, 1+random.IntN(100), 70+random.IntN(31), 100), WideQuant: random.IntN(4) == 0,
		RestartInterval: pick(random, 0, 0, 0, 1, 1+random.IntN(10), 1+random.IntN(300)), Optimise: random.IntN(2) == 0,
		Tables: pick(random, [3]int{0, 1, 1}, [3]int{0, 1, 1}, [3]int{}, [3]int{1, 0, 1}),
	}
	switch random.IntN(8) {
	case 0:
		e.Shuffle, e.Optimise = random, false
	case 1, 2:
		e.Scans = RandomScans(random, e.Grey)
	}
	return e, Encode(e, Picture(random, e.Width, e.Height))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// RandomScans cuts the coefficients into bands and bits, and sends the pieces in any order that is allowed.
func RandomScans(random *rand.Rand, grey bool) (scans []Scan) {
	components := []int{0, 1, 2}
	if grey {
		components = components[:1]
	}
	var queues [][]Scan
	add := func(components []int, first, last int) {
		shift := pick(random, 0, 1, 1, 2, 3)
		queue := []Scan{{components, first, last, 0, shift}}
		for ; shift > 0; shift-- {
			queue = append(queue, Scan{components, first, last, shift, shift - 1})
		}
		queues = append(queues, queue)
	}
	take := func(i int) {
		if scans, queues[i] = append(scans, queues[i][0]), queues[i][1:]; len(queues[i]) == 0 {
			queues[i], queues = queues[len(queues)-1], queues[:len(queues)-1]
		}
	}

	if random.IntN(2) == 0 {
		add(components, 0, 0)
		take(0)
	} else {
		for c := range components {
			add(components[c:c+1], 0, 0)
			take(len(queues) - 1)
		}
	}
	for c := range components {
		for first, bands := 1, 1; first < 64; bands++ {
			last := min(first+random.IntN(pick(random, 8, 64, 200)), 63)
			if bands == 4 {
				last = 63
			}
			add(components[c:c+1], first, last)
			first = last + 1
		}
	}
	for len(queues) > 0 {
		take(random.IntN(len(queues)))
	}
	return scans
}

// Picture returns packed RGB with rectangles that are flat, graded, striped and noisy, up to the full range.
func Picture(random *rand.Rand, width, height int) []byte {
	rgb := make([]byte, 3*width*height)
	left, top, right, bottom := 0, 0, width, height
	for range 1 + random.IntN(5) {
		colour, noise := random.Uint32(), pick[uint32](random, 0, 0, 3, 15, 63, 255)
		slope, stripes := pick(random, 0, 0, 1, 9), pick(random, 0, 0, 0, 1, 2, 4)
		for y := top; y < bottom; y++ {
			for x := left; x < right; x++ {
				grain := random.Uint32()
				for c := range 3 {
					value := byte(colour>>(8*c)) + byte(grain>>(8*c)&noise) + byte(slope*(x+c*y)/4)
					if (x^y)&stripes != 0 {
						value = ^value
					}
					rgb[3*(y*width+x)+c] = value
				}
			}
		}
		left, top = random.IntN(width), random.IntN(height)
		right, bottom = left+random.IntN(width-left+1), top+random.IntN(height-top+1)
	}
	return rgb
}
