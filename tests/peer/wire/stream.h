// SPDX-License-Identifier: GPL-2.0
// RPC over TCP to the real nfsd: the reference for the client role, the back end of the server
// role.
#pragma once

#include <cstdio>

#include "base/handle.h"
#include "wire/xdr.h"

namespace nfsrdma::peer {

class Stream {
public:
    explicit Stream(const std::string& host);

    void send(const Bytes& message);
    Bytes receive();
    Bytes call(const Bytes& message);

private:
    Bytes take(size_t length);

    Handle<FILE, fclose> socket_;
};

} // namespace nfsrdma::peer
