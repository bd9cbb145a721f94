"""A slow or broken network between the page and the real gateway."""

import json


class Delay:
    """Holds back the answer to the page's first call of a method. All else passes."""

    def __init__(self, method):
        self._method = method
        self._page = self._socket = self._id = self._answer = None

    def install(self, page):
        self._page = page
        page.route_web_socket("**", self._relay)

    def wait(self):
        while not self._answer:
            self._page.wait_for_timeout(50)

    def release(self):
        self.wait()
        self._socket.send(self._answer)

    def disconnect(self):
        self.wait()
        self._socket.close()

    def _relay(self, socket):
        gateway = socket.connect_to_server()

        def ask(text):
            frame = json.loads(text)
            if frame["method"] == self._method and not self._socket:
                self._socket, self._id = socket, frame["id"]
            gateway.send(text)

        def answer(text):
            if socket is self._socket and json.loads(text).get("id") == self._id:
                self._answer = text
            else:
                socket.send(text)

        socket.on_message(ask)
        gateway.on_message(answer)
