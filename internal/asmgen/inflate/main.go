// Command inflate generates the kernels of the inflater: its inner loop, and its checksum.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("!purego")
	adlerSums()
	symbols()
	build.Generate()
}
