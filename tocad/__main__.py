from tocad.cli import main

main()
