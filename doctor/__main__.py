from doctor.cli.app import main

main()
