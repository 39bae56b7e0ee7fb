package resample

import "math"

// In this package, a float64 or float32 call around a product stops Go from fusing it with a later
// addition, as it does on arm64. The libraries round twice.

// Filter names a library's way of resizing.
type Filter int

// The filters. Those of torchvision are its antialiased resize of uint8 tensors on x86-64.
const (
	PillowBilinear Filter = iota
	PillowBicubic
	OpenCVLinear
	PillowNearest
	PillowBox
	PillowHamming
	PillowLanczos
	TorchvisionBilinear
	TorchvisionBicubic
	TorchvisionNearest // Its NEAREST_EXACT.
	// OpenCVLetterbox keeps the aspect ratio: it is cv2.warpAffine with Letterbox's matrix, INTER_CUBIC and LetterboxBorder.
	OpenCVLetterbox
)

// IsTorchvision reports whether f is one of torchvision's filters.
func (f Filter) IsTorchvision() bool {
	return f == TorchvisionBilinear || f == TorchvisionBicubic || f == TorchvisionNearest
}

// A curve weights the inputs around an output. It is 0 beyond its support.
type curve struct {
	support float64
	at      func(distance float64) float64
}

// curves has the filters that convolve one axis after the other.
var curves = map[Filter]curve{
	PillowBox:           {0.5, box},
	PillowBilinear:      {1, triangle},
	PillowHamming:       {1, hamming},
	PillowBicubic:       {2, cubic},
	PillowLanczos:       {3, lanczos},
	TorchvisionBilinear: {1, triangle},
	TorchvisionBicubic:  {2, cubic},
}

func box(x float64) float64 {
	if x > -0.5 && x <= 0.5 {
		return 1
	}
	return 0
}

func triangle(x float64) float64 { return max(1-math.Abs(x), 0) }

func hamming(x float64) float64 {
	const a, b = float64(float32(0.54)), float64(float32(0.46)) // Pillow writes them as float32.
	switch {
	case x == 0:
		return 1
	case math.Abs(x) >= 1:
		return 0
	default:
		return float64(sinc(x) * (a + float64(b*math.Cos(x*math.Pi))))
	}
}

func cubic(x float64) float64 {
	switch x = math.Abs(x); {
	case x < 1:
		return float64((float64(1.5*x)-2.5)*x*x) + 1
	case x < 2:
		return float64((float64((float64((x-5)*x)+8)*x) - 4) * -0.5)
	default:
		return 0
	}
}

func lanczos(x float64) float64 {
	if x < -3 || x >= 3 {
		return 0
	}
	return float64(sinc(x) * sinc(x/3))
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	x = float64(x * math.Pi)
	return math.Sin(x) / x
}
