from recorpus.cli import main

main()
