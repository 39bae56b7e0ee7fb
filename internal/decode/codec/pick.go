package codec

//go:generate go run -C ../../asmgen ./pick -out ../decode/codec/kernels_amd64.s -stubs ../decode/codec/kernels_amd64.go -pkg codec

// picker makes RGB from pixels that hold each colour in a byte of its own.
type picker struct {
	pixelBytes, red, green, blue int

	// The kernel shuffles one vector of whole pixels at a time.
	shuffle   [16]byte
	perVector int
}

// Pick returns what takes red, green and blue from these places in each pixel.
func Pick(pixelBytes, red, green, blue int) ConvertRow {
	p := &picker{pixelBytes: pixelBytes, red: red, green: green, blue: blue}
	p.perVector = len(p.shuffle) / max(pixelBytes, 3)
	for i := range p.perVector {
		at := i * pixelBytes
		p.shuffle[3*i], p.shuffle[3*i+1], p.shuffle[3*i+2] = byte(at+red), byte(at+green), byte(at+blue)
	}
	return func(dst, src []byte) {
		done := p.pickVector(dst, src)
		p.pickGo(dst[3*done:], src[pixelBytes*done:])
	}
}

// pickGo defines what the kernel must give.
func (p *picker) pickGo(dst, src []byte) {
	reds, greens, blues, step := src[min(p.red, len(src)):], src[min(p.green, len(src)):], src[min(p.blue, len(src)):], p.pixelBytes
	for from, to := 0, 0; to+3 <= len(dst); from, to = from+step, to+3 {
		pixel := dst[to : to+3 : to+3]
		pixel[0], pixel[1], pixel[2] = reds[from], greens[from], blues[from]
	}
}
